-- It counts its bumps, and in every tick slows down by how many are within a metre and a half.
hz_register_objtype("wary", {
  bumps = 0,
  doTick = function(self)
    self.x, self.z = C_obj_getPos(self.objnum)
    C_obj_setSpeed(self.objnum, 1.6 - 0.03 * #C_obj_neighbours(self.objnum, 1.5))
  end,
  ge_collision = function(self) self.bumps = self.bumps + 1 end,
})
