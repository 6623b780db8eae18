-- What scripts call in place of `#` and `^`, and round `..`, comparisons and `...`.
local host = ...
local type, error, select, tonumber, number_type = type, error, select, tonumber, math.type
local pow, border_unless_len, charge, BYTES_EACH = math.pow, host.border_unless_len, host.charge, host.bytes_each

-- Bytes of a string, and values of a list, up to which handling them is just an instruction.
local SHORT, FEW = 256, 16

local function refuse(action, value, name)
  error("attempt to " .. action .. " a " .. type(value) .. " value" .. (name ~= "" and " ('" .. name .. "')" or ""), 3)
end

local function length(value, name)
  local kind = type(value)
  if kind == "table" then return border_unless_len(value) or #value end
  if kind == "string" then return #value end
  refuse("get length of", value, name)
end

local function power(base, exponent)
  if number_type(base) and number_type(exponent) then return pow(base, exponent) end
  if type(base) ~= "table" and type(exponent) ~= "table" and not (base and exponent) then
    refuse("perform arithmetic on", base and exponent, "")
  end
  return base ^ exponent
end

local function weighed(value)
  if type(value) == "string" and #value > SHORT then charge(#value / BYTES_EACH) end
  return value
end

local function joined(value, name)
  local kind = type(value)
  if kind == "number" and value ~= value then return host.nan end
  if kind == "string" and #value > SHORT then charge(#value / BYTES_EACH) end
  -- Lua's own message would no longer have the name.
  if value == nil and not host.has_concat then refuse("concatenate", value, name) end
  return value
end

local function spread(...)
  local count = select("#", ...)
  if count > FEW then charge(count) end
  return ...
end

-- Arithmetic reads a string as a number, however long it is.
local strings = getmetatable("")
local string_power = strings.__pow
function strings.__pow(base, exponent)
  if tonumber(base) and tonumber(exponent) then return pow(tonumber(base), tonumber(exponent)) end
  return string_power(base, exponent)
end
local function scanned(value)
  if type(value) == "string" and #value > SHORT then charge(#value) end
  return value
end
for _, name in ipairs { "add", "sub", "mul", "div", "mod", "pow", "idiv", "unm" } do
  local work = strings["__" .. name]
  strings["__" .. name] = function(left, right) return work(scanned(left), scanned(right)) end
end

host.length, host.weighed, host.scanned, host.spread = length, weighed, scanned, spread
host.operators = { length, power, weighed, joined, spread }
