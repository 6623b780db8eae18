-- Takes from Lua what could differ between runs, or reach outside.
local host = ...
local raw_pcall, raw_tostring, raw_setmetatable, raw_set = pcall, tostring, setmetatable, rawset
local type, rawget, error, select, getmetatable, tonumber = type, rawget, error, select, getmetatable, tonumber
local gsub, format, binary = string.gsub, string.format, string.pack
local pack, unpack, concat = table.pack, table.unpack, table.concat
local floor, tointeger = math.floor, math.tointeger
local charge, is_exhausted = host.charge, host.is_exhausted

local function weak() return raw_setmetatable({}, { __mode = "k" }) end
host.weak = weak

-- A handler that is out of instructions or memory cannot catch that and go on.
local function pass_on(ok, ...)
  if not ok and (is_exhausted() or ... == "not enough memory") then error(..., 0) end
  return ok, ...
end
local function guarded(...) return pass_on(raw_pcall(...)) end
pcall = guarded
function xpcall(work, handler, ...)
  local results = pack(guarded(work, ...))
  if results[1] then return unpack(results, 1, results.n) end
  return false, (select(2, guarded(handler, results[2])))
end

-- The table of a character with no script is made anew when it is needed, until something is done that would show that.
local stranger, keep = host.stranger, host.keep
local function touch(target)
  if getmetatable(target) == stranger then keep(target) end
  return target
end
function stranger.__newindex(target, key, value) raw_set(touch(target), key, value) end
function rawset(target, key, value) return raw_set(touch(target), key, value) end
function _G.getmetatable(target) return getmetatable(touch(target)) end
host.getmetatable = getmetatable

function setmetatable(target, meta)
  if type(meta) == "table" and (rawget(meta, "__gc") ~= nil or rawget(meta, "__mode") ~= nil) then
    error("__gc and __mode depend on when memory is collected, so they are not offered", 2)
  end
  return raw_setmetatable(touch(target), meta)
end
function collectgarbage() return 0 end
string.dump, warn, loadfile = nil, nil, nil

-- Which NaN an operation gives is up to the CPU.
local NAN = string.unpack(">d", "\x7f\xf8\0\0\0\0\0\0")
host.nan = NAN
local function with_one_nan(...)
  local values = pack(...)
  for index = 1, values.n do
    if type(values[index]) == "number" and values[index] ~= values[index] then values[index] = NAN end
  end
  return values
end
function string.pack(...)
  local values = with_one_nan(...)
  return binary(unpack(values, 1, values.n))
end

-- Addresses differ between runs, so things are numbered as they are first printed.
local numbers, printed = weak(), 0
local function text(value)
  local kind = type(value)
  if kind == "table" or kind == "function" then
    local meta = getmetatable(touch(value))
    if type(meta) == "table" and rawget(meta, "__tostring") then
      -- Lua would print an address if a metatable only passed this one off as its own.
      local shown = rawget(meta, "__tostring")(value)
      return type(shown) == "string" and shown or error("'__tostring' must return a string", 3)
    end
    if not numbers[value] then printed = printed + 1; numbers[value] = printed end
    return kind .. ": " .. numbers[value]
  elseif kind == "number" and value ~= value then
    return "nan"
  elseif host.classic and kind == "number" then
    return format("%.16g", value)
  end
  return raw_tostring(value)
end
tostring, host.text = text, text

function string.format(pattern, ...)
  local values, count = with_one_nan(...), 0
  pattern = gsub(pattern, "(%%[-+ #%d.]*)(.)", function(flags, letter)
    if letter == "%" then return end
    count = count + 1
    if letter == "s" or letter == "p" then values[count] = text(values[count]); return flags .. "s" end
  end)
  if #pattern > 256 then charge(#pattern) end
  return format(pattern, unpack(values, 1, values.n))
end

local function joined(separator, ...)
  local words = pack(...)
  for index = 1, words.n do words[index] = text(words[index]) end
  return concat(words, separator, 1, words.n)
end
function print(...) host.write(joined("\t", ...) .. "\n") end
function write(...) host.write(joined("", ...)); return 1 end
host.joined = joined

local random_unit, random_between = host.random_unit, host.random_between
local LEAST, GREATEST = math.mininteger, math.maxinteger
local function whole(number)
  return tonumber(number) and tointeger(floor(number)) or error("bad argument to 'random' (a whole number is needed)", 3)
end
function math.random(low, high)
  if low == nil then return random_unit() end
  if high == nil then
    if low == 0 then return random_between(LEAST, GREATEST) end
    low, high = 1, low
  end
  low, high = whole(low), whole(high)
  if high < low then error("the range is empty", 2) end
  return random_between(low, high)
end

local compile, compile_text = host.compile, host.compile_text
function load(source, _, _, environment)
  if type(source) ~= "string" then return nil, "only text can be loaded" end
  return compile_text(source, environment)
end
local function finish(ok, ...)
  if not ok then host.report(...); return nil end
  if select("#", ...) == 0 then return true end
  return ...
end
local raw_xpcall = host.xpcall
function host.run(chunk, problem)
  if not chunk then return finish(false, problem) end
  return finish(pass_on(raw_xpcall(chunk, host.locate)))
end
function dofile(name)
  local chunk, problem = compile(name)
  if host.classic then return host.run(chunk, problem) end
  return (chunk or error(problem, 0))()
end
local modules = {}
function require(name)
  if modules[name] == nil then
    local chunk, problem = compile(gsub(name, "%.", "/") .. ".lua")
    modules[name] = (chunk or error(problem, 0))() or true
  end
  return modules[name]
end
