-- Takes from Lua what could differ between runs, or run for ever where no instructions are counted.
local host = ...
local raw_next, raw_pcall, raw_tostring, raw_setmetatable = next, pcall, tostring, setmetatable
local type, rawget, rawequal, error, select, getmetatable = type, rawget, rawequal, error, select, getmetatable
local sub, gsub, format = string.sub, string.gsub, string.format
local pack, unpack, move, min = table.pack, table.unpack, table.move, math.min
local tonumber, tointeger = tonumber, math.tointeger
local charge, is_exhausted, rank_of = host.charge, host.is_exhausted, host.rank_of

local function weak() return raw_setmetatable({}, { __mode = "k" }) end
host.weak = weak

local function need_table(value)
  if type(value) ~= "table" then error("a table is needed here, not " .. type(value), 3) end
end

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

function setmetatable(target, meta)
  if type(meta) == "table" and (rawget(meta, "__gc") ~= nil or rawget(meta, "__mode") ~= nil) then
    error("__gc and __mode depend on when memory is collected, so they are not offered", 2)
  end
  return raw_setmetatable(target, meta)
end
function collectgarbage() return 0 end
string.dump, warn, loadfile = nil, nil, nil

-- Addresses differ between runs, so things are numbered as they are first printed.
local numbers, printed = weak(), 0
local function text(value)
  local kind = type(value)
  if kind == "table" or kind == "function" then
    local meta = getmetatable(value)
    if type(meta) == "table" and rawget(meta, "__tostring") then return raw_tostring(value) end
    if not numbers[value] then printed = printed + 1; numbers[value] = printed end
    return kind .. ": " .. numbers[value]
  elseif host.classic and kind == "number" then
    return format("%.16g", value)
  end
  return raw_tostring(value)
end
tostring, host.text = text, text

function string.format(pattern, ...)
  local values, count = pack(...), 0
  pattern = gsub(pattern, "(%%[-+ #%d.]*)(.)", function(flags, letter)
    if letter == "%" then return end
    count = count + 1
    if letter == "s" or letter == "p" then values[count] = text(values[count]); return flags .. "s" end
  end)
  return format(pattern, unpack(values, 1, values.n))
end

local function joined(separator, ...)
  local words = pack(...)
  for index = 1, words.n do words[index] = text(words[index]) end
  return table.concat(words, separator, 1, words.n)
end
function print(...) host.write(joined("\t", ...) .. "\n") end
function write(...) host.write(joined("", ...)); return 1 end
host.joined = joined

-- A merge sort, as Lua's own draws pivots from the clock.
local function sort(list, less)
  less = less or function(a, b) return a < b end
  local count, width, spare = #list, 1, {}
  while width < count do
    for first = 1, count - width, 2 * width do
      local left, right, last = 1, first + width, min(first + 2 * width - 1, count)
      for index = 1, width do spare[index] = list[first + index - 1] end
      for place = first, last do
        if left > width then break end
        if right <= last and less(list[right], spare[left]) then
          list[place], right = list[right], right + 1
        else
          list[place], left = spare[left], left + 1
        end
      end
    end
    width = 2 * width
  end
end
table.sort = sort

-- Keys come in order: numbers, strings, booleans, then objects and handles by age.
local KINDS = { number = 1, string = 2, boolean = 3, table = 4, userdata = 5, ["function"] = 6 }
local function rank(key)
  local found = rank_of(type(key) == "table" and rawget(key, "objnum") or key)
  return found or error("keys that are functions, or tables other than objects, have no order that repeats", 0)
end
local function precedes(a, b)
  local kind, other = KINDS[type(a)], KINDS[type(b)]
  if kind ~= other then return kind < other end
  if kind <= 2 then return a < b end
  if kind == 3 then return b and not a end
  return rank(a) < rank(b)
end
local function keys_of(target)
  local keys = {}
  for key in raw_next, target do keys[#keys + 1] = key end
  for index = 2, #keys do
    if not precedes(keys[index - 1], keys[index]) then sort(keys, precedes) break end
  end
  return keys
end
local function first_of(target)
  local first = raw_next(target)
  for key in raw_next, target, first do
    if precedes(key, first) then first = key end
  end
  return first
end
local walks = weak()
local function ordered_next(target, key)
  need_table(target)
  if key == nil then
    walks[target], key = nil, first_of(target)
    if key == nil then return nil end
    return key, rawget(target, key)
  end
  local walk = walks[target]
  if not walk or not rawequal(walk.keys[walk.at], key) then
    walk = { keys = keys_of(target), at = 0 }
    while walk.at < #walk.keys do
      local following = walk.keys[walk.at + 1]
      if not rawequal(following, key) and precedes(key, following) then break end
      walk.at = walk.at + 1
    end
    walks[target] = walk
  end
  while walk.at < #walk.keys do
    walk.at = walk.at + 1
    local value = rawget(target, walk.keys[walk.at])
    if value ~= nil then return walk.keys[walk.at], value end
  end
  walks[target] = nil
  return nil
end
next = ordered_next
function pairs(target)
  need_table(target)
  local meta = getmetatable(target)
  if type(meta) == "table" and rawget(meta, "__pairs") then return meta.__pairs(target) end
  local keys, at = keys_of(target), 0
  return function()
    while at < #keys do
      at = at + 1
      local value = rawget(target, keys[at])
      if value ~= nil then return keys[at], value end
    end
    return nil
  end, target, nil
end

-- Loops inside the library are paid for before they run.
local function priced(library, name, cost)
  local work = library[name]
  library[name] = function(...) charge(cost(...)); return work(...) end
end
priced(string, "rep", function(piece, count) return (tonumber(count) or 0) / (piece == "" and 1 or 256) end)
priced(table, "move", function(_, first, last) return (tonumber(last) or 0) + 0.0 - (tonumber(first) or 0) end)
priced(table, "concat", function(list, _, first, last) return (last or #list) + 0.0 - (first or 1) end)

-- These two ask for the length once, as `__len` could give one answer for the price and another for the loop.
local append = table.insert
function table.insert(list, ...)
  need_table(list)
  if select("#", ...) ~= 2 then return append(list, ...) end
  local place, value = ...
  local last = tointeger(#list) + 1
  place = tointeger(tonumber(place) or 0)
  if not place or place < 1 or place > last then error("bad argument #2 to 'insert' (position out of bounds)", 2) end
  charge((last - place) / 8)
  if place < last then move(list, place, last - 1, place + 1) end
  list[place] = value
end
local pop = table.remove
function table.remove(list, place)
  need_table(list)
  if place == nil then return pop(list) end
  local last = tointeger(#list)
  place = tonumber(place) and tointeger(tonumber(place))
  if not place or place ~= last and (place < 1 or place - 1 > last) then
    error("bad argument #2 to 'remove' (position out of bounds)", 2)
  end
  local value = list[place]
  if place < last then
    charge((last - place) / 8)
    move(list, place + 1, last, place)
    place = last
  end
  list[place] = nil
  return value
end

local match_cost = host.match_cost
priced(string, "match", function(subject, pattern, start) return match_cost(subject, pattern, start, false) end)
priced(string, "gsub", function(subject, pattern, other)
  -- Each capture in the replacement is copied for each match, even if it is empty.
  local captures = type(other) == "string" and select(2, gsub(other, "%%", "")) or 0
  return match_cost(subject, pattern, 1, true) * (1 + captures // 64)
end)
priced(string, "gmatch", function(subject, pattern, start)
  -- Here a caret is no anchor.
  if type(pattern) == "string" and sub(pattern, 1, 1) == "^" then pattern = "%" .. pattern end
  return match_cost(subject, pattern, start, true)
end)
priced(string, "find", function(subject, pattern, start, is_plain)
  if is_plain and type(pattern) == "string" then pattern = gsub(pattern, "%p", "%%%0") end
  return match_cost(subject, pattern, start, false)
end)

for name, work in raw_next, host.maths do math[name] = work end
local unit = host.random
function math.random(low, high)
  if low == nil then return unit() end
  if high == nil then low, high = 1, low end
  if high < low then error("the range is empty", 2) end
  return math.floor(low) + math.floor(unit() * (math.floor(high) - math.floor(low) + 1.0))
end
math.randomseed = host.reseed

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
