-- Every call of the Redis store. KEYS[1] is the namespace's hash, which docs/redis.md
-- describes, and ARGV is names and values in turn. The reply is as `remote::Server` says.
--
-- Numbers are doubles. Times and nodes are below 2^53, and so exact; a tick from the client may be
-- higher, but is then only compared.

local key, given = KEYS[1], {}
for i = 1, #ARGV, 2 do given[ARGV[i]] = ARGV[i + 1] end

local function number(name) return tonumber(given[name] or '') end

-- Lua's own conversion keeps only 14 digits.
local function digits(n) return string.format('%.0f', n) end

local function damaged(field)
  error({ err = 'DAMAGED the field ' .. field .. ' of ' .. key .. ' cannot be read' })
end

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- The server's identity, and whether it is a primary. The identity changes whenever writes can have
-- been lost. A restart changes run_id. A primary that was demoted and promoted again keeps that,
-- but not its master_replid.
local function identity()
  local replication = redis.call('INFO', 'replication')
  local run = redis.call('INFO', 'server'):match('run_id:(%w+)')
  local history = replication:match('master_replid:(%w+)')
  if not (run and history) then
    error({ err = 'ERR INFO shows no run_id or no master_replid, so a loss of data would go unseen' })
  end
  return run .. ' ' .. history, replication:match('role:(%w+)') == 'master'
end

-- No ceiling is ever granted above this.
local function highest_ceiling()
  local ticks = math.floor((now + number('reach') - number('epoch')) / number('tick_ms'))
  return math.max(0, math.min(ticks, number('last_tick')))
end

local function decode(field, text)
  local floor, mark, owner = text:match('^(%d+) (%d+)(.*)$')
  local token, expiry, holder = (owner or ''):match('^ (%x+) (%d+) (.*)$')
  local node = tonumber(field:match('^node:(%d+)$') or '')
  if not (node and (owner == '' or token)) then damaged(field) end
  return {
    node = node, floor = tonumber(floor), mark = tonumber(mark),
    token = token, expiry = token and tonumber(expiry), holder = holder,
  }
end

local function save(record)
  local text = digits(record.floor) .. ' ' .. digits(record.mark)
  if record.token then
    text = table.concat({ text, record.token, digits(record.expiry), record.holder }, ' ')
  end
  redis.call('HSET', key, 'node:' .. digits(record.node), text)
end

-- A reservation has a field of its own, because earlier releases rewrite a node's. It is emptied
-- and not deleted, which would need another right.
local function with_reservation(record, text)
  if text and text ~= '' then
    local mark, reason = text:match('^(%d+) (.+)$')
    record.true_mark, record.reason = tonumber(mark or '') or damaged('reserved:' .. digits(record.node)), reason
  end
  return record
end

-- By node.
local function all_records()
  local list, fields, records = redis.call('HGETALL', key), {}, {}
  for i = 1, #list, 2 do fields[list[i]] = list[i + 1] end
  for field, text in pairs(fields) do
    if field:sub(1, 5) == 'node:' then
      local record = with_reservation(decode(field, text), fields['reserved:' .. field:sub(6)])
      records[record.node] = record
    end
  end
  return records
end

local function record_of(node)
  local text, reservation = unpack(redis.call('HMGET', key, 'node:' .. node, 'reserved:' .. node))
  return text and with_reservation(decode('node:' .. node, text), reservation)
end

local format, layout, server, lift, reserved_runs =
  unpack(redis.call('HMGET', key, 'format', 'layout', 'server', 'lift', 'reserved'))

-- Sums the reserved nodes up in one field, so that each grant can tell of them without reading every record.
local function note_reserved_runs(records)
  local nodes, runs, start = {}, {}, nil
  for node, record in pairs(records) do
    if record.reason then nodes[#nodes + 1] = node end
  end
  table.sort(nodes)
  for i, node in ipairs(nodes) do
    start = start or node
    if nodes[i + 1] ~= node + 1 then runs[#runs + 1], start = digits(start) .. '..' .. digits(node + 1), nil end
  end
  local text = table.concat(runs, ' ')
  if text ~= (reserved_runs or '') then redis.call('HSET', key, 'reserved', text) end
  reserved_runs = text
end

if not format then
  if redis.call('HLEN', key) > 0 then damaged('format') end
  if not given.layout then return {} end
  format, layout, lift = given.format, given.layout, '0'
end

local reply = { digits(now), format, layout or '' }
local function answer(...)
  for _, value in ipairs({ ... }) do reply[#reply + 1] = value end
end
if format ~= given.format then return reply end
lift = tonumber((lift or ''):match('^%d+$') or '') or damaged('lift')

local this_server, is_primary = identity()

-- An expiry that no term reaches was written under a wrong clock, and counts as passed.
local function is_unexpired(record)
  return record.token and record.expiry > now and record.expiry <= now + number('impossible')
end

-- A loss ends every ownership, though the holders mint on until they find out.
local function is_held(record) return server == this_server and is_unexpired(record) end

if given.action == 'list' then
  answer(digits(lift), given.reach)
  for node, record in pairs(all_records()) do
    local expiry = is_held(record) and digits(record.expiry) or ''
    answer(digits(node), digits(record.true_mark or record.mark), expiry, record.holder or '', record.reason or '')
  end
  return reply
end

-- A replica may take writes, but its primary would never hear of them.
if not is_primary then error({ err = 'READONLY this server is a replica' }) end

local repairs = {}

function repairs.free(records)
  local record = records[number('node')]
  if not (record and record.token) then return true end
  if record.expiry ~= number('expiry') then return false end
  record.token = nil
  save(record)
  return true
end

function repairs.reset(records)
  local mark, only, chosen = number('mark'), number('node'), {}
  for node, record in pairs(records) do
    if record.mark > mark and node == (only or node) and not record.reason then
      if is_unexpired(record) then return false end
      chosen[#chosen + 1] = node
    end
  end
  for _, node in ipairs(chosen) do save({ node = node, floor = mark, mark = mark }) end
  redis.call('HSET', key, 'lift', digits(math.min(lift, mark)))
  return true
end

function repairs.drop(records)
  for _, record in pairs(records) do
    if is_unexpired(record) then return false end
  end
  redis.call('DEL', key)
  return true
end

-- The steps have numbers for names. An earlier release may have claimed a reserved node, in vain.
function repairs.relabel(records)
  local index = 1
  while given[digits(index)] do
    local name, least_mark, from, to = given[digits(index)]:match('^(%d+) (%d+)\n(.-)\n(.*)$')
    local record = records[tonumber(name)] or { node = tonumber(name), mark = 0 }
    if (record.reason or '') == from and (record.reason or not is_unexpired(record)) then
      local mark = math.max(record.true_mark or record.mark, tonumber(least_mark), lift)
      if to == '' then
        save({ node = record.node, floor = mark, mark = mark })
        redis.call('HSET', key, 'reserved:' .. name, '')
      else
        redis.call('HSET', key, 'node:' .. name, given.last_tick .. ' ' .. given.last_tick,
          'reserved:' .. name, digits(mark) .. ' ' .. to)
      end
    end
    index = index + 1
  end
  note_reserved_runs(all_records())
  return true
end

if repairs[given.action] then
  if repairs[given.action](all_records()) then answer('done') end
  return reply
end

if layout ~= given.layout then return reply end
if given.earliest and (now < number('earliest') or now > number('latest')) then return reply end

-- The rule for a loss, as `History` has it for a fixed term. The replay holds the two together.
-- Any grant may have been forgotten, on any node. Only a call whose clock was checked may lift the
-- nodes, which a release's is not. A script that fails is not rolled back, so the identity is
-- written last.
if server ~= this_server or (number('forgotten') or 0) > lift then
  if given.action == 'release' then return reply end
  lift = math.max(lift, highest_ceiling())
  for node, record in pairs(all_records()) do
    local mark = math.max(record.mark, lift)
    save({ node = node, floor = mark, mark = mark })
  end
  redis.call('HSET', key, 'format', format, 'layout', layout, 'lift', digits(lift), 'server', this_server)
  server = this_server
end

local function grant(record)
  record.mark = math.max(record.mark, math.min(number('ceiling'), highest_ceiling()))
  record.expiry = now + number('term')
  save(record)
  answer(digits(record.node), digits(record.floor), digits(record.mark), digits(highest_ceiling()))
  answer(given.reach, reserved_runs or '')
end

-- The node that this token took in a claim whose answer was lost. Failing that, the lowest free node
-- whose mark has passed, or else the one with the lowest mark.
local function best_free_record()
  local start, stop, host_tick = number('start'), number('stop'), number('host_tick')
  local records, unused = all_records(), start
  -- Release 0.2.0 changes reservations and leaves the summary as it was.
  note_reserved_runs(records)
  -- Of the nodes with no record only the lowest matters, so a wide range costs nothing.
  while records[unused] do unused = unused + 1 end
  records[unused] = { node = unused, mark = lift }

  local best, best_rank
  for node, record in pairs(records) do
    local is_wanted = node >= start and node < stop
    if is_wanted and record.token == given.token then return record end
    if is_wanted and not is_held(record) and not record.reason then
      local rank = math.max(record.mark + 1, host_tick)
      if not best or rank < best_rank or (rank == best_rank and node < best.node) then
        best, best_rank = record, rank
      end
    end
  end
  return best
end

if given.action == 'claim' then
  local record = best_free_record()
  if record then
    if record.token ~= given.token then record.floor = record.mark end
    record.token, record.holder = given.token, given.holder
    grant(record)
  end
elseif given.action == 'extend' then
  local record = record_of(given.node)
  if record and (record.token == given.owner or record.token == given.token) then
    record.token = given.token
    grant(record)
  elseif record and record.reason then
    answer(given.reserved, digits(record.true_mark), digits(record.mark))
  elseif record then
    answer(record.token or '', digits(record.floor), digits(record.mark))
  end
elseif given.action == 'release' then
  local record = record_of(given.node)
  if record and record.token == given.token then
    record.mark, record.token = math.min(record.mark, math.max(record.floor, number('last'))), nil
    save(record)
  end
end
return reply
