-- The globals of Lua 3.1.
local host = ...
local globals, text, shared = _G, host.text, host.shared
local type, rawget, tonumber, next, unpack, pack = type, rawget, tonumber, next, table.unpack, table.pack

local function whole(number)
  number = tonumber(number)
  return number and (number < 0 and math.ceil(number) or math.floor(number))
end

floor, ceil, sqrt, abs, min, max = math.floor, math.ceil, math.sqrt, math.abs, math.min, math.max
local draw = math.random
function random(low, high) return draw((low ~= 0 or high) and low or nil, high) end
randomseed, log, exp, deg, rad, PI = math.randomseed, math.log, math.exp, math.deg, math.rad, math.pi
for _, name in ipairs { "sin", "cos", "tan" } do
  local work, radians = math[name], math.rad
  globals[name] = function(degrees) return work(radians(degrees)) end
end
for name, work in pairs { asin = math.asin, acos = math.acos, atan = math.atan, atan2 = math.atan } do
  local degrees = math.deg
  globals[name] = function(...) return degrees(work(...)) end
end
function mod(a, b) return math.fmod(a + 0.0, b) end
function log10(number) return math.log(number, 10) end

local function spelled(value) return type(value) == "number" and text(value) or value end
for _, name in ipairs { "len", "lower", "upper", "rep" } do
  local work = string[name]
  globals["str" .. name] = function(subject, count) return work(spelled(subject), whole(count)) end
end
function gsub(subject, pattern, other, most) return string.gsub(spelled(subject), spelled(pattern), spelled(other), whole(most)) end
strbyte, strchar, ascii = string.byte, string.char, string.byte
function strsub(subject, first, last) return string.sub(text(subject), whole(first), whole(last)) end
function strfind(subject, pattern, first, plain) return string.find(text(subject), pattern, whole(first), plain ~= nil) end
function format(pattern, ...)
  local values, count = pack(...), 0
  for letter in string.gmatch(pattern, "%%[-+ #%d.]*(.)") do
    count = count + (letter == "%" and 0 or 1)
    if string.find("cdioxX", letter, 1, true) then values[count] = whole(values[count]) end
  end
  return string.format(pattern, unpack(values, 1, values.n))
end

rawgettable, rawsettable = rawget, rawset
function getglobal(name) return globals[name] end
function setglobal(name, value) globals[name] = value; return value end
rawgetglobal, rawsetglobal = getglobal, setglobal
function nextvar(name) return next(globals, name) end
function dostring(source) return host.run(load(source)) end

-- A tag is a metatable, and a tag method one of its fields.
local TAGS = { userdata = 0, number = -1, string = -2, table = -3, ["function"] = -4, ["nil"] = -6, boolean = -7 }
local EVENTS = { pow = "__pow", ["function"] = "__call", settable = "__newindex", gettable = "__index", gc = "gc" }
local metatables, tags = { [TAGS.table] = shared }, host.weak()
function tag(value) return type(value) == "table" and tags[getmetatable(value)] or TAGS[type(value)] end
function newtag()
  local meta = {}
  metatables[#metatables + 1] = meta
  tags[meta] = #metatables
  return #metatables
end
function settag(target, number) return setmetatable(target, metatables[number] or error("the tag is not from newtag", 2)) end
function gettagmethod(number, event)
  local method = metatables[number] and rawget(metatables[number], EVENTS[event] or "__" .. event)
  return method ~= host.inherit and method or nil
end
function settagmethod(number, event, method)
  local old, meta = gettagmethod(number, event), metatables[number] or error("only tables can have tag methods", 2)
  meta[EVENTS[event] or "__" .. event] = method
  return old
end

-- What the rewritten text calls. Joining through the glue prints whole numbers with no fraction.
function __table(target) return setmetatable(target, shared) end
local function piece(value)
  if type(value) ~= "number" and type(value) ~= "string" then error("attempt to concatenate a " .. type(value) .. " value", 3) end
  return text(value)
end
local tail
__glue = setmetatable({}, {
  __concat = function(left, right)
    if rawequal(right, __glue) then return piece(left) .. tail end
    tail = piece(right)
    return __glue
  end,
})
