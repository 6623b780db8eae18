-- Types, inheritance, and the calls that need no host.
local host = ...
local type, rawget, setmetatable, getmetatable = type, rawget, setmetatable, getmetatable

local shared = {}

-- Depth first through `_parents`, up to the first gap.
local function inherit(object, key)
  local parents = rawget(object, "_parents")
  if type(parents) ~= "table" or key == "_parents" then return nil end
  local index = 1
  while type(rawget(parents, index)) == "table" do
    local parent = rawget(parents, index)
    local value = rawget(parent, key)
    if value == nil then value = inherit(parent, key) end
    if value == nil and not host.classic and getmetatable(parent) ~= shared then value = parent[key] end
    if value ~= nil then return value end
    index = index + 1
  end
  return nil
end
shared.__index = inherit
host.inherit, host.shared = inherit, shared

local function adopt(target)
  return getmetatable(target) == nil and setmetatable(target, shared) or target
end

-- A table forgets the order that it was written in.
host.origins = host.weak()
function __set(file, set, line, keys)
  host.origins[set] = { file, line, keys }
  return host.classic and adopt(set) or set
end

object_types, srvobj_types, objects, srvobjs = {}, {}, {}, {}
function hz_register_objtype(name, kind)
  kind.obj_type_name = name
  object_types[name], srvobj_types[name] = adopt(kind), kind
  C_sprite_addtype(name, kind)
  return kind
end

local function list(serial, object)
  if type(objects) == "table" then objects[serial] = object end
  if type(srvobjs) == "table" then srvobjs[serial] = object end
end
host.list = list

function host.construct(kind, object, serial)
  adopt(object)
  if adopt(kind).new == nil then
    object._parents = { kind }
  else
    local outer, is_made = host.running, nil
    host.running = outer or kind.new
    is_made, object = host.xpcall(kind.new, host.locate, kind, object)
    if not is_made then error(object, 0) end
    if type(object) ~= "table" then error("new must return the object's table", 0) end
    host.running = outer
    -- In Lua 3.1 games, one with no parents inherits nothing.
    if not host.classic and rawget(object, "_parents") == nil then object._parents = { kind } end
  end
  list(serial, adopt(object))
  return object
end

-- `host.running` is for stopping a handler that has run away.
local stopped = host.weak()
function host.invoke(object, name, ...)
  local handler = object[name]
  if handler ~= nil and not stopped[handler] then
    if type(handler) ~= "function" and type(handler) ~= "table" then error(name .. " is not a function", 0) end
    host.running = handler
    handler(object, ...)
  end
  host.running = nil
end
function host.stop()
  if host.running then stopped[host.running] = true end
  host.running = nil
end

-- The objects of characters, by the bits of their handles.
local members = {}
host.members = members
function C_obj_neighbours(handle, radius)
  local others, distances = host.neighbours(handle, radius)
  local has_strangers = false
  for index = 1, #others do
    local member = members[others[index]]
    if member then others[index] = member else has_strangers = true end
  end
  if has_strangers then host.fill_strangers(others, #others) end
  return others, distances
end

_SCREEN_X, _SCREEN_Y = 640, 480
function C_setpalette() end
function C_newHorizBarView(x, y, width, height, most)
  local bar = host.add_bar(x, y, width, height)
  return { setValue = function(_, value) host.fill_bar(bar, value / most) end }
end
