-- For wrk: each client loads, or commits to, a table of its own.

local clients = 0

function setup(thread)
  thread:set("client", clients)
  clients = clients + 1
end

function init(arguments)
  commits, count = arguments[1] == "commits", 0
  wrk.path = "/v1/namespaces/db/tables/t" .. client
end

function request()
  if not commits then
    return wrk.format("GET")
  end
  count = count + 1
  local body = '{"requirements": [], "updates": [{"action": "set-properties", "updates": {"count": "%d"}}]}'
  return wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body:format(count))
end

function done(summary, latency)
  local errors = summary.errors
  local failures = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(summary.requests, summary.duration, latency:percentile(99), failures)
end
