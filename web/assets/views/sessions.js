// Sessions, and the messages between them, their jobs and the owner.

import { call, query, request } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { stamp } from "../lib/format.js";
import { live } from "../lib/live.js";
import { href, jobHref, withParams } from "../lib/route.js";
import {
  badge,
  button,
  card,
  choices,
  empty,
  loaded,
  notes,
  pageHead,
  pager,
  when,
} from "../parts/basics.js";
import { field, form, report, say, select, submitButton } from "../parts/forms.js";
import { icon } from "../parts/icons.js";

/** @import { Message, Session, View, Visitor } from "../lib/types.js" */

const OWNER = "owner";
const PAGE_MESSAGES = 50;

/** @type {Message["state"][]} */
const STATES = ["received", "delivered", "done"];

/** @type {Set<number>} the messages whose delivery is being reported, or has been */
const reported = new Set();

/** The recipient in the box. It holds until another party's messages are opened. */
let chosen = { party: "", to: "" };

/** @param {Message} message */
const awaitsOwner = (message) => message.to === OWNER && message.state !== "done";

/**
 * How many messages the owner has yet to deal with.
 * @returns {number}
 */
export const countOwnersMessages = () => query("messages/open", ["message"]).data?.count ?? 0;

/**
 * What the owner has on the page is delivered, unless the tab is in the background.
 * @param {Message[]} messages
 */
function noteDelivery(messages) {
  const ids = messages
    .filter(({ id, to, state }) => to === OWNER && state === "received" && !reported.has(id))
    .map(({ id }) => id);
  if (!ids.length || document.hidden) return;
  ids.forEach((id) => reported.add(id));
  const allowRetry = () => ids.forEach((id) => reported.delete(id));
  request("api/messages/shown", { ids }).catch(allowRetry);
}

/** @param {string} to */
function choose(to) {
  chosen = { ...chosen, to };
  redraw();
}

/** @param {Message} message */
function reply({ from }) {
  const box = document.querySelector(".composer");
  choose(from);
  box?.scrollIntoView({ block: "center" });
  box?.querySelector("textarea")?.focus({ preventScroll: true });
}

/**
 * @param {Session[]} sessions
 * @param {string} [party]
 */
function sessionList(sessions, party) {
  const row = (/** @type {Session} */ { id, user, client, project, role, seen, open }) =>
    h(
      "a.item",
      { key: id, href: href("sessions", { party: id }), "aria-current": id === party && "true" },
      h(
        "div.grow",
        h(
          "div.row",
          h("code.strong", id),
          role && badge(role === "master" ? "busy" : "plain", role),
        ),
        notes(project?.split("/").pop(), client, user !== OWNER && user, when(seen / 1000)),
      ),
      open > 0 && h("span.count", { title: "Open messages" }, open),
    );
  if (sessions.length) return h("div.list", sessions.map(row));
  return empty(
    "messages",
    "No sessions yet",
    "An agent opens one with ",
    h("code", "session_open"),
    ", at the endpoint ",
    h("code", "/mcp/team"),
    ".",
  );
}

/** @param {Message} message */
function progress(message) {
  const reached = STATES.indexOf(message.state);
  const step = (/** @type {Message["state"]} */ state, /** @type {number} */ i) => {
    const time = message[state];
    const props = {
      class: i <= reached && "reached",
      title: time ? stamp(time / 1000) : "not yet",
      "aria-current": i === reached && "step",
    };
    return h("li", props, state);
  };
  return h("ol.progress", { class: message.state }, STATES.map(step));
}

/**
 * @param {Message} message
 * @param {Visitor} visitor
 */
function messageRow(message, visitor) {
  const { id, from, to, job, text, received } = message;
  const finish = () => report(call("message_done", { session: OWNER, message_id: id }), "Done");
  const mine = visitor.owner && awaitsOwner(message);
  return h(
    "article.message",
    { key: id, class: mine && "mine" },
    h(
      "div.toolbar",
      h("div.row", h("code.strong", from), icon("arrow"), h("code.strong", to)),
      notes(job && h("a", { href: jobHref(job) }, `job ${job}`), when(received / 1000)),
    ),
    h("div.prose", text),
    h(
      "div.toolbar",
      progress(message),
      mine &&
        h(
          "div.row",
          from !== OWNER && button("arrow", "Reply", () => reply(message), "small"),
          button("check", "Mark done", finish, "small"),
        ),
    ),
  );
}

/**
 * Sends a message, and opens a list that has it at its top.
 * @param {Record<string, string>} values
 * @param {string} party whose messages are open
 */
async function send(values, party) {
  const { session = OWNER, to } = values;
  const { text } = await call("message_send", { session, ...values });
  // Further lines say what becomes of a message to a job that is paused or has ended.
  say([`Sent to ${to}`, ...text.split("\n").slice(1)].join(": "));
  chosen = { party: !party || party === session ? party : to, to };
  location.hash = href("sessions", { party: chosen.party });
}

/**
 * @param {Session[]} sessions
 * @param {Visitor} visitor
 * @param {string} party
 */
function composer(sessions, { owner }, party) {
  const ids = sessions.map(({ id }) => id).sort();
  const jobs = live.board.map(({ id }) => id).sort();
  const { to } = chosen;
  // The chosen one stays though its job has ended, so that no message goes to a stand-in.
  const recipients = [...new Set([...(owner ? [] : [OWNER]), ...ids, ...jobs, to])].filter(Boolean);
  const oninput = (/** @type {any} */ event) => choose(event.target.value);
  const label = (/** @type {string} */ id) => (jobs.includes(id) ? `job ${id}` : id || "Choose…");
  const fields = [
    h(
      "div.fields",
      !owner && field("From", select({ name: "session" }, ids)),
      field(
        "To",
        select({ name: "to", value: to, required: true, oninput }, ["", ...recipients], label),
      ),
    ),
    field("Message", h("textarea", { name: "text", rows: 2, required: true })),
  ];
  const submit = (/** @type {Record<string, string>} */ values) => send(values, party);
  return (
    (owner ? recipients : ids).length > 0 &&
    h("section.card.padded.composer", form("message", submit, fields, submitButton("Send")))
  );
}

/**
 * @param {Message[]} messages
 * @param {Visitor} visitor
 * @param {boolean} onlyOpen
 */
function messageList(messages, visitor, onlyOpen) {
  const rows = messages.map((message) => messageRow(message, visitor));
  if (visitor.owner) noteDelivery(messages);
  if (rows.length) return h("div.list", rows);
  if (onlyOpen) return empty("check", "Nothing is open", "Every message to you is done.");
  return empty(
    "messages",
    "No messages",
    "Write to a session or a running job from here, or with ",
    h("code", "geselle message"),
    ".",
  );
}

/** @param {Record<string, string>} params */
const filters = ({ party, open_to }) =>
  choices("segments", "Messages", [
    { name: "All", href: href("sessions"), current: !party && !open_to },
    {
      name: "Open for you",
      href: href("sessions", { open_to: OWNER }),
      current: open_to === OWNER,
      count: countOwnersMessages(),
    },
  ]);

/** @type {View} */
export function sessionsView({ params }, visitor) {
  const { party = "" } = params;
  if (party !== chosen.party) chosen = { party, to: party === OWNER ? "" : party };
  const sessions = query("sessions", ["session", "message"]);
  const messages = query(withParams("messages", params), ["message", "job"], "messages");
  const links = party && [
    h("a", { href: href("jobs", { session: party }) }, "Its jobs"),
    h("a", { href: href("sessions") }, "All messages"),
  ];
  return [
    pageHead("Sessions", visitor.owner && filters(params)),
    h(
      "div.columns.sessions",
      card(
        "Sessions",
        null,
        loaded(sessions, (data) => sessionList(data, party)),
      ),
      h(
        "div.stack",
        sessions.data && composer(sessions.data, visitor, party),
        card(
          party ? `Messages of ${party}` : "Messages",
          links,
          loaded(messages, (data) => messageList(data, visitor, Boolean(params.open_to))),
        ),
        pager("sessions", params, messages.data?.[PAGE_MESSAGES - 1]?.id),
      ),
    ),
  ];
}
