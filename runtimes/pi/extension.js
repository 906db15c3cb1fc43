// agentteam token: tells a listener the ids of the session entries that this process wrote.
// No text leaves pi, and nothing here changes a request.
// `agentteam token setup pi --remove` deletes an installed copy of this file.
import { spawn } from "node:child_process"

const INSTALLED = null
const SHARED = Symbol.for("agentteam.token")
// Every entry with usage is written before one of these. A tool may run long, or be killed.
const AFTER_WRITING = [
  "tool_execution_start",
  "turn_end",
  "session_compact",
  "session_tree",
  "session_shutdown",
]

function quietly(work) {
  try {
    work()
  } catch {
    // pi must carry on, whatever happens here.
  }
}

function startListener() {
  const named = process.env.AGENTTEAM_PI_LISTENER
  const [program, ...args] = named ? JSON.parse(named) : INSTALLED
  const listener = spawn(program, args, { stdio: ["pipe", "ignore", "ignore"], detached: true })
  for (const part of [listener, listener.stdin]) {
    part.on("error", () => {})
    part.unref?.()
  }
  return (session, entries) => listener.stdin.write(JSON.stringify({ session, entries }) + "\n")
}

function mayHaveUsage({ type, usage, message }) {
  return usage || type === "compaction" || message?.usage || message?.details?.results
}

// It is loaded again for each session, and twice where both `run` and `setup` supply it.
export default function (pi) {
  const shared = (globalThis[SHARED] ??= { send: null, known: new Map() })

  // pi reads a session's file once, so any entry that appears after this is this process's own.
  pi.on("session_start", (_, { sessionManager: session }) =>
    quietly(() => {
      if (!session.getSessionFile()) return
      shared.send ??= startListener()
      shared.known.set(session.getSessionId(), session.getEntries().length)
      shared.send(session.getSessionId(), [])
    }),
  )

  for (const event of AFTER_WRITING) {
    pi.on(event, (_, { sessionManager: session }) =>
      quietly(() => {
        const id = session.getSessionId()
        if (!shared.known.has(id)) return
        const entries = session.getEntries()
        const written = entries.slice(shared.known.get(id)).filter(mayHaveUsage)
        shared.known.set(id, entries.length)
        if (written.length) shared.send(id, written.map((entry) => entry.id))
      }),
    )
  }
}
