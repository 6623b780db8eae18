-- One player is "it", and chases the nearest of the others until they touch.
local player = hz_register_objtype("player", {
  is_player = true,
  VisualRep = { IndexedBy = "role", free = { "#60a0ff" }, counting = { "#ffe040" }, it = { "#ff3020" } },
})
tags = 0

function player:new(object)
  object._parents = { self }
  object:become(it and "free" or "it")
  it = it or object
  return object
end

function player:become(role)
  self.role, self.wait = role, 0
  C_obj_setSpeed(self.objnum, role == "it" and 3.5 or 1.8)
  if role == "counting" then
    C_obj_setGoal(self.objnum, "stand")
    C_obj_setTimer(self.objnum, 2)
  else
    C_obj_setGoal(self.objnum, "wander", -10, -10, 10, 10)
  end
end

function player:timer_event()
  self:become("it")
end

function player:doTick()
  if self.role ~= "it" then return end
  for _, other in ipairs(C_obj_neighbours(self.objnum, 20)) do
    if other.is_player then
      -- One who follows would slow down short of touching.
      local x, z = C_obj_getPos(self.objnum)
      local to_x, to_z = C_obj_getPos(other.objnum)
      return C_obj_setGoal(self.objnum, "direction", to_x - x, to_z - z)
    end
  end
end

function player:ge_collision(x, z, other)
  if self.role == "it" and other.is_player then
    it, tags = other, tags + 1
    self:become("free")
    other:become("counting")
  end
end
