-- In every tick it looks where it is, and sets its speed by that.
hz_register_objtype("pacing", {
  doTick = function(self)
    self.x, self.z = C_obj_getPos(self.objnum)
    C_obj_setSpeed(self.objnum, self.x % 10 < 5 and 1.2 or 1.6)
  end,
})

-- It also counts its bumps, and in every tick slows down by how many are within a metre and a half.
hz_register_objtype("wary", {
  bumps = 0,
  doTick = function(self)
    self.x, self.z = C_obj_getPos(self.objnum)
    C_obj_setSpeed(self.objnum, 1.6 - 0.03 * #C_obj_neighbours(self.objnum, 1.5))
  end,
  ge_collision = function(self) self.bumps = self.bumps + 1 end,
})
