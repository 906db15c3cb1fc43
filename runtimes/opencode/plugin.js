// agentteam token: tells a listener which messages this process made, and what context they had.
// The listener keeps only ids, sizes and keyed hashes. Nothing here changes a request.
// `agentteam token setup opencode --remove` deletes an installed copy of this file.
import { spawn } from "node:child_process"

const INSTALLED = null
const SHARED = Symbol.for("agentteam.token")
const SESSION_HEADERS = ["x-opencode-session-id", "x-opencode-session", "x-session-affinity"]
// Only an agent's own system prompt has this; those of titles and compactions do not.
const AGENT_MARK = "<env>"

function quietly(work) {
  try {
    return work()
  } catch {
    // OpenCode must carry on, whatever happens here.
  }
}

function startListener() {
  const named = process.env.AGENTTEAM_OPENCODE_LISTENER
  const [program, ...args] = named ? JSON.parse(named) : INSTALLED
  const listener = spawn(program, args, { stdio: ["pipe", "ignore", "ignore"], detached: true })
  listener.on("error", () => {})
  listener.stdin.on("error", () => {})
  listener.unref()
  listener.stdin.unref?.()
  return (message) => listener.stdin.write(JSON.stringify(message) + "\n")
}

// MCP tools appear in no plugin hook, so tool definitions are read from the request itself.
function watchRequests({ send, systems }) {
  const look = (init) => {
    const headers = new Headers(init.headers)
    const session = SESSION_HEADERS.map((name) => headers.get(name)).find(Boolean)
    const system = systems.get(session)
    if (!system || !init.body.includes(AGENT_MARK)) return
    const request = JSON.parse(init.body)
    const tools = request.tools ?? request.toolConfig?.tools ?? []
    send({ type: "request", session, system: system.join("\n"), tools })
  }
  globalThis.fetch = new Proxy(globalThis.fetch, {
    apply(fetch, self, args) {
      if (typeof args[1]?.body === "string") quietly(() => look(args[1]))
      return Reflect.apply(fetch, self, args)
    },
  })
}

function share() {
  delete process.env[process.env.AGENTTEAM_OPENCODE_BORROWED]
  const shared = { send: startListener(), systems: new Map(), calling: new Set() }
  watchRequests(shared)
  return shared
}

// It is loaded once for each project, and twice where both `run` and `setup` supply it.
export const AgentteamToken = async ({ client }) => {
  const shared = (globalThis[SHARED] ??= quietly(share))
  if (!shared) return {}
  const { send, systems, calling } = shared
  const servers = new Set()
  const noteServers = (byName) => Object.keys(byName ?? {}).forEach((name) => servers.add(name))
  return {
    config: async (config) => quietly(() => noteServers(config.mcp)),
    "experimental.chat.system.transform": async ({ sessionID }, { system }) =>
      quietly(() => {
        if (!system.some((text) => text.includes(AGENT_MARK))) return
        systems.set(sessionID, system)
        // An ACP client adds servers that no configuration names.
        client.mcp.status().then(({ data }) => noteServers(data), () => {})
      }),
    // OpenCode tells the commands that it runs no session id, which `--session current` needs.
    "shell.env": async ({ sessionID }, { env }) =>
      quietly(() => {
        if (sessionID) env.AGENTTEAM_OPENCODE_SESSION = sessionID
      }),
    "chat.params": async ({ sessionID: session, agent }) =>
      quietly(() => {
        if (agent === "title") return
        if (agent === "compaction") systems.delete(session)
        calling.add(session)
        send({ type: "call", session })
      }),
    event: async ({ event }) =>
      quietly(() => {
        const part = event.type === "message.part.updated" && event.properties.part
        // A fork announces every copied step too, but before any call is made in its session.
        if (part.type !== "step-start" || !calling.has(part.sessionID)) return
        send({ type: "step", session: part.sessionID, message: part.messageID, servers: [...servers] })
      }),
  }
}
