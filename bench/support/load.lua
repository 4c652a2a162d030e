-- For wrk. Posts the bodies in a file, one a line, in turn; @ID@ becomes an id that is never used twice.
local bodies, sent, run, expected = {}, 0
wrong = 0

function init(args)
  for line in io.lines(args[1]) do
    local before, after = line:match('^(.-)@ID@(.*)$')
    bodies[#bodies + 1] = { before or line, after }
  end
  run, expected = args[2], args[3]
end

function request()
  sent = sent + 1
  local body = bodies[sent % #bodies + 1]
  return wrk.format('POST', nil, nil, body[2] and body[1] .. run .. string.format('%012d', sent) .. body[2] or body[1])
end

function response(status, _, body)
  if not body:find(expected, 1, true) then wrong = wrong + 1 end
end

local thread
function setup(started) thread = started end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('{"requests":%d,"seconds":%f,"p50Ms":%f,"p99Ms":%f,"wrong":%d,"broken":%d}',
    summary.requests, summary.duration / 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    thread:get('wrong'), errors.connect + errors.read + errors.write + errors.timeout))
end
