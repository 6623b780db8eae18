-- Lua's functions on tables, made to depend only on what is in them.
local host = ...
local ipairs = ipairs
local type, rawget, rawequal, error, select, getmetatable = type, rawget, rawequal, error, select, host.getmetatable
local raw_len, move, concat, unpack = rawlen, table.move, table.concat, table.unpack
local find = string.find
local min, tonumber, tointeger = math.min, tonumber, math.tointeger
local charge, length, border, weighed = host.charge, host.length, host.border, host.weighed
local keys_of, first_key = host.keys, host.first_key

local function need_table(value)
  if type(value) ~= "table" then error("a table is needed here, not " .. type(value), 3) end
end

-- It is asked for once, as `__len` could give one answer for the price and another for the loop.
local function count_of(list)
  return tointeger(length(list, "")) or error("object length is not an integer", 3)
end

local function span(first, last) return (tonumber(last) or 0) + 0.0 - (tonumber(first) or 0) end

function rawlen(value) return type(value) == "table" and border(value) or raw_len(value) end

function table.move(source, first, last, ...)
  charge(span(first, last))
  return move(source, first, last, ...)
end

function table.unpack(list, first, last)
  first, last = first or 1, last or count_of(list)
  -- Lua refuses over a million at once.
  charge(min(span(first, last), 1e6))
  return unpack(list, first, last)
end

function table.concat(list, separator, first, last)
  need_table(list)
  first, last = first or 1, last or count_of(list)
  charge(8 * span(first, last))
  local text = weighed(concat(list, separator, first, last))
  if not find(text, "-nan", 1, true) then return text end
  local items = {}
  for index = first, last do
    local item = list[index]
    items[index] = item ~= item and host.nan or item
  end
  return concat(items, separator, first, last)
end

function table.insert(list, ...)
  need_table(list)
  local arguments, last = select("#", ...), count_of(list) + 1
  if arguments == 1 then list[last] = ...; return end
  if arguments ~= 2 then error("wrong number of arguments to 'insert'", 2) end
  local place, value = ...
  place = tointeger(tonumber(place) or 0)
  if not place or place < 1 or place > last then error("bad argument #2 to 'insert' (position out of bounds)", 2) end
  if place < last then
    charge(last - place)
    move(list, place, last - 1, place + 1)
  end
  list[place] = value
end

function table.remove(list, place)
  need_table(list)
  local last = count_of(list)
  if place == nil then place = last else place = tonumber(place) and tointeger(tonumber(place)) end
  if not place or place ~= last and (place < 1 or place - 1 > last) then
    error("bad argument #2 to 'remove' (position out of bounds)", 2)
  end
  local value = list[place]
  if place < last then
    charge(last - place)
    move(list, place + 1, last, place)
    place = last
  end
  list[place] = nil
  return value
end

-- A merge sort, as Lua's own draws pivots from the clock.
local function is_less(a, b) return weighed(a) < b end
function table.sort(list, less)
  need_table(list)
  less = less or is_less
  local count, width, spare = count_of(list), 1, {}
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

-- Keys come in order: numbers, strings, booleans, then objects and handles by age.
local walks, queues = host.weak(), host.weak()
-- Keys in a table up to which their order is never reused.
local FEW_KEYS = 64

-- The least key is found by looking at all. A handler that keeps asking gets the least that is left of an earlier list.
local function start(target)
  local key, is_weary = first_key(target)
  local queue = is_weary and queues[target]
  walks[target], queues[target] = nil, nil
  if not is_weary then return key end
  while queue and queue.at <= #queue.keys do
    key = queue.keys[queue.at]
    if rawget(target, key) ~= nil then
      walks[target], queues[target] = { keys = { key }, at = 1, is_unlisted = true }, queue
      return key
    end
    queue.at = queue.at + 1
  end
  local keys = keys_of(target)
  if #keys > FEW_KEYS then queues[target] = { keys = keys, at = 1 } end
  return keys[1]
end

function next(target, key)
  need_table(target)
  if key == nil then
    key = start(target)
    if key == nil then return nil end
    return key, rawget(target, key)
  end
  local walk = walks[target]
  if not walk or not rawequal(walk.keys[walk.at], key) then
    walk = { keys = keys_of(target, key), at = 0 }
    walks[target] = walk
  elseif walk.is_unlisted then
    -- Lesser keys may have come since that list.
    for _, other in ipairs(keys_of(target)) do
      if not rawequal(other, key) then walk.keys[#walk.keys + 1] = other end
    end
    walk.is_unlisted = false
  end
  while walk.at < #walk.keys do
    walk.at = walk.at + 1
    local value = rawget(target, walk.keys[walk.at])
    if value ~= nil then return walk.keys[walk.at], value end
  end
  walks[target] = nil
  return nil
end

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
