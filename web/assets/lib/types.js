// What the gateway sends, for the type checker. No browser loads this file.

/**
 * @typedef {(route: import("./route.js").Route, visitor: Visitor) => import("./dom.js").Child} View
 *
 * @typedef {{ name: string, slaves?: string[], roots?: string[] }} Endpoint
 *
 * @typedef {object} Visitor
 * @property {string} user
 * @property {boolean} owner
 * @property {boolean} logged_in
 * @property {string} version
 * @property {Endpoint[]} endpoints those by which it may start jobs
 */

/**
 * @typedef {"queued" | "running" | "paused" | "done" | "failed" | "cancelled"} State
 *
 * @typedef {object} Reply to the call of a tool
 * @property {string} text
 * @property {string} job that it started or steered
 * @property {State} [state] of that job
 * @property {boolean} failed it reports a job that did not end well
 * @property {boolean} repeat an earlier, equal request started that job
 *
 * @typedef {object} Standing
 * @property {string} id
 * @property {State} state
 * @property {number} place in the line for a slot; 0 unless it stands in one
 * @property {string} [activity]
 * @property {string} [question]
 * @property {number} seconds
 * @property {string} [backend] whose slot it holds
 *
 * @typedef {{ reasoning: string, content: string, call: string }} Draft
 *
 * @typedef {object} JobSummary
 * @property {string} id
 * @property {State} state
 * @property {string} [reason]
 * @property {string} [question]
 * @property {boolean} pausing it was told to pause, and may still be finishing a round
 * @property {{ ended: number, all: number, seconds_left: number }} [progress] through its files
 * @property {string} title
 * @property {string} [type] absent when no model works on it
 * @property {string} [project]
 * @property {string} user
 * @property {boolean} command
 * @property {boolean} holds it has ended with a change that is not applied
 * @property {boolean} undone
 * @property {number} created
 * @property {number} tokens
 * @property {number} seconds
 *
 * @typedef {{ jobs: JobSummary[], next?: string, counts: Record<string, number> }} JobPage
 *
 * @typedef {{ name: string, arguments: string }} ToolCall
 *
 * @typedef {object} Round
 * @property {number} number
 * @property {string} [model]
 * @property {number} read
 * @property {number} written
 * @property {number} context
 * @property {number} seconds
 *
 * @typedef {object} Turn
 * @property {string} role
 * @property {number} attempt
 * @property {string} [content]
 * @property {string} [reasoning]
 * @property {boolean} [declined] a person said no to the call that it answers
 * @property {ToolCall[]} [calls]
 * @property {Round} [round]
 *
 * @typedef {{ command: string, before?: string, now?: string, output?: string }} Check
 *
 * @typedef {{ path: string, added: number, removed: number, fate?: string }} FileCount
 *
 * @typedef {object} AgentUse what an outside agent has done; its tokens are not among the job's
 * @property {string} name
 * @property {string} [model] that it confirmed
 * @property {string} [substitute_for]
 * @property {number} read
 * @property {number} written
 * @property {number} threads
 *
 * @typedef {object} Attempt
 * @property {number} number
 * @property {string} strategy
 * @property {string} [slave] the type that made it, after an escalation
 * @property {number} parent whose changes it began with; 0 for none
 * @property {string} outcome
 * @property {boolean} progress it failed, but less than its parent
 * @property {boolean} kept its changes are the job's
 * @property {string} [cause]
 * @property {number} tokens
 * @property {number} seconds
 * @property {FileCount[]} files
 *
 * @typedef {object} Item
 * @property {string} path
 * @property {string} state
 * @property {string} [job]
 * @property {string} [problem]
 * @property {boolean} escalated
 * @property {number} seconds
 *
 * @typedef {object} JobDetails
 * @property {string[]} [each]
 * @property {Item[]} items
 * @property {string} [parent] the job of which it is an item
 * @property {number} expected_seconds that are left; 0 when unknown
 * @property {string} [output_of]
 * @property {{ lines: number, read: number, folded: number }} [coverage] of a reading
 * @property {string} task
 * @property {string} [cwd]
 * @property {string[]} [edit]
 * @property {string[]} [files]
 * @property {string} [session]
 * @property {string} [after]
 * @property {string} [host]
 * @property {string} endpoint
 * @property {boolean} ordinary without network, secrets or the host
 * @property {string} [model]
 * @property {AgentUse} [agent]
 * @property {string} [escalated_to]
 * @property {number} rounds
 * @property {number} calls
 * @property {number} changes files, held ones included
 * @property {FileCount[]} held
 * @property {Attempt[]} attempts
 * @property {boolean} swept
 * @property {string} [answer]
 * @property {string} [cause]
 * @property {string[]} [warnings]
 * @property {string} [ending]
 * @property {string} [revert]
 * @property {number} revert_at
 * @property {string} [revert_outcome]
 * @property {Check} [check]
 * @property {string} [question_details]
 * @property {number} question_number
 * @property {Turn[]} messages
 * @property {{ time: number, kind: string, text: string }[]} journal
 *
 * @typedef {JobSummary & JobDetails} Job
 *
 * @typedef {object} ChangedFile
 * @property {string} path
 * @property {boolean} held
 * @property {boolean} by_command
 * @property {number} [added]
 * @property {number} [removed]
 * @property {string} [fate]
 * @property {string} [diff]
 * @property {string} [problem]
 *
 * @typedef {{ files: ChangedFile[], failure?: string }} AttemptResult
 */

/**
 * @typedef {object} Backend
 * @property {string} name
 * @property {number} slots
 * @property {string} [problem] then all that follows is absent
 * @property {string} server
 * @property {string} model
 * @property {boolean} loaded
 * @property {number} context
 * @property {number} generation_rate
 * @property {number} prompt_rate
 *
 * @typedef {Record<"read" | "cached" | "written" | "briefs" | "waits" | "receipts", number>} Spending
 * @typedef {Record<"time" | "calls" | "errors" | "local" | "master", number>} Point
 * @typedef {{ name: string, calls: number, errors: number, median: number, p95: number }} ToolUsage
 *
 * @typedef {object} Usage
 * @property {Spending} all
 * @property {Spending} lost
 * @property {number} done
 * @property {number} failed
 * @property {number} cancelled
 * @property {Point[]} series
 * @property {ToolUsage[]} tools
 *
 * @typedef {Record<"time" | "count", number> & Record<"source" | "job" | "kind" | "text", string>} Fault
 * @typedef {{ name: string, used: number, limit: number }} Share
 */

/**
 * Times are in milliseconds here.
 *
 * @typedef {object} Session
 * @property {string} id
 * @property {string} user
 * @property {string | null} client
 * @property {string | null} project
 * @property {string | null} role
 * @property {number} seen
 * @property {number} open
 *
 * @typedef {object} Message
 * @property {number} id
 * @property {string} from
 * @property {string} to
 * @property {string | null} job
 * @property {string} text
 * @property {"received" | "delivered" | "done"} state
 * @property {number} received
 * @property {number | null} delivered
 * @property {number | null} done
 */

/**
 * @typedef {object} Upstream
 * @property {string} name
 * @property {string} state
 * @property {string} transport
 * @property {string} target
 * @property {string} [version]
 * @property {string} [problem]
 * @property {string[]} [notes]
 * @property {number} tools
 * @property {number} starts
 *
 * @typedef {{ name: string, path: string, problem?: string, faults?: string[], serves: boolean }} ModuleFile
 * @typedef {{ name: string, module: string, doc: string, writes: boolean, network: boolean }} Tool
 *
 * @typedef {object} Catalog
 * @property {Tool[]} tools
 * @property {string[]} [remarks]
 * @property {{ name: string, tools?: string[] }[]} endpoints
 * @property {Upstream[]} upstreams
 * @property {ModuleFile[]} modules
 */

/**
 * @typedef {object} SettingField
 * @property {string} name
 * @property {string} type JSON Schema's word, or "prose"
 * @property {string[]} [choices] all the strings that it allows
 * @property {string} [doc]
 * @property {boolean} required
 * @property {boolean} path
 * @property {boolean} secret its strings name secrets
 * @property {boolean} command
 *
 * @typedef {object} SettingState
 * @property {string} key
 * @property {string} [value] as JSON text
 * @property {string[]} [alternatives] likewise
 * @property {string[]} [absent] the paths or secrets in it that are not there
 * @property {string} origin
 * @property {boolean} tunable
 * @property {boolean} central
 * @property {boolean} restart
 *
 * @typedef {SettingField & SettingState} Setting
 * @typedef {{ name: string, inherited: boolean }} KindEntry
 *
 * @typedef {object} Kind a key that holds named entries, such as "backends"
 * @property {string} key
 * @property {string} doc
 * @property {boolean} central
 * @property {boolean} testable
 * @property {SettingField[]} fields
 * @property {KindEntry[]} entries
 *
 * @typedef {{ name: string, folders?: string[], absent?: string[] }} Project
 * @typedef {{ health: 0 | 1 | 2, line: string }} Finding
 *
 * @typedef {object} Settings
 * @property {string} revision
 * @property {string} path
 * @property {Project[]} projects
 * @property {string[]} [secrets] their names
 * @property {string} [problem] why the files as they are now cannot be used
 * @property {Setting[]} rows
 * @property {Kind[]} kinds
 */

export {};
