-- A hedgehog eats the ripe apples of an orchard. The arrow keys steer it.
C_tile_addtype("art/grass.png")

-- Mixed into whatever changes by the clock.
local ageing = {
  age = 0,
  doTick = function(self, ms)
    self.age = self.age + ms
    self:grow()
  end,
}

hz_register_objtype("tree", {
  _parents = { ageing },
  nocollide = true,
  VisualRep = {
    IndexedBy = "@Layer",
    L1 = { IndexedBy = "season", bare = { "art/none.png" }, spring = { "art/blossom.png" } },
    L2 = { "art/tree.png" },
  },
  new = function(self, tree)
    tree.age = math.random(4000)
    C_obj_setLayer(tree.objnum, 1)
    return tree
  end,
  grow = function(self)
    self.season = self.age > 2500 and "spring" or "bare"
    if self.age > 4000 then
      local x, y = C_obj_getPos(self.objnum)
      C_addsprite("apple", x + math.random(44), y + 30, math.random() * 0.1 - 0.05, 0.08)
      self.age = 0
    end
  end,
})

hz_register_objtype("apple", {
  _parents = { ageing },
  VisualRep = { IndexedBy = "colour", green = { "art/apple_green.png" }, red = { "art/apple_red.png" } },
  grow = function(self)
    if self.age > 600 then C_obj_setVelocity(self.objnum, 0, 0) end
    if self.age > 1500 then self.colour = "red" end
    if self.age > 9000 then C_obj_delete(self.objnum) end
  end,
})

local WAYS = { [37] = { -1, 0 }, [38] = { 0, -1 }, [39] = { 1, 0 }, [40] = { 0, 1 } }
local function walk(side)
  return { IndexedBy = "step", { "art/" .. side .. "1.png" }, { "art/" .. side .. "2.png" } }
end

hz_register_objtype("hedgehog", {
  _parents = { ageing },
  eaten = 0,
  VisualRep = { IndexedBy = "side", right = walk("right"), left = walk("left") },
  new = function(self, hedgehog)
    hedgehog.held, hedgehog.belly = {}, C_newHorizBarView(10, 10, 200, 10, 20)
    hedgehog.belly:setValue(0)
    return hedgehog
  end,
  keyDown = function(self, code) self.held[code] = WAYS[code] end,
  keyUp = function(self, code) self.held[code] = nil end,
  grow = function(self)
    local x, y = 0, 0
    for _, way in pairs(self.held) do x, y = x + way[1], y + way[2] end
    C_obj_setVelocity(self.objnum, 0.15 * x, 0.15 * y)
    if x ~= 0 then self.side = x < 0 and "left" or "right" end
    if x ~= 0 or y ~= 0 then self.step = self.age // 120 % 2 + 1 end
  end,
  ge_collision = function(self, x, y, other)
    if other.colour == "red" then
      other.colour, self.eaten = "eaten", self.eaten + 1
      C_obj_delete(other.objnum)
      self.belly:setValue(self.eaten)
    end
  end,
})

function setupGameSprites()
  for row = 0, 11 do
    for column = 0, 11 do
      C_addsprite("tree", 150 * column + 75 * (row % 2) + math.random(30), 150 * row + math.random(30))
    end
  end
  hedgehog = C_addsprite("hedgehog", 900, 830)
  C_obj_viewFollow(hedgehog.objnum)
end
