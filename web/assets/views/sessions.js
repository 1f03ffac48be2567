// Sessions, and the messages between them, their jobs and the owner.

import { call, query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { stamp } from "../lib/format.js";
import { live } from "../lib/live.js";
import { href, jobHref, withParams } from "../lib/route.js";
import {
  badge,
  button,
  card,
  empty,
  loaded,
  notes,
  pageHead,
  pager,
  when,
} from "../parts/basics.js";
import { field, form, report, select, submitButton } from "../parts/forms.js";
import { icon } from "../parts/icons.js";

/** @import { Message, Session, View, Visitor } from "../lib/types.js" */

const OWNER = "owner";
const PAGE_MESSAGES = 50;

/** @type {Message["state"][]} */
const STATES = ["received", "delivered", "done"];

/** The newest message to the owner that this page has reported as seen. */
let seenUpTo = 0;

/** @param {Message} message */
const awaitsOwner = (message) => message.to === OWNER && message.state !== "done";

/** How many of the latest messages the owner has yet to deal with. */
export function countOwnersMessages() {
  return query(`messages?party=${OWNER}`, ["message"]).data?.filter(awaitsOwner).length ?? 0;
}

/**
 * What the owner has before their eyes is delivered.
 * @param {Message[]} messages
 */
function noteDelivery(messages) {
  const fresh = messages.find(({ to, state }) => to === OWNER && state === "received");
  if (!fresh || fresh.id <= seenUpTo) return;
  seenUpTo = fresh.id;
  call("message_inbox", { session: OWNER }).catch(() => {});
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
          h("a.button.small", { href: href("sessions", { party: from }) }, "Reply"),
          button("check", "Mark done", finish, "small"),
        ),
    ),
  );
}

/**
 * @param {Session[]} sessions
 * @param {Visitor} visitor
 * @param {string} [party]
 */
function composer(sessions, { owner }, party) {
  const ids = sessions.map(({ id }) => id).sort();
  const jobs = live.board.map(({ id }) => id).sort();
  const recipients = [...(owner ? [] : [OWNER]), ...ids, ...jobs];
  // Nobody is chosen at first, or once the chosen job has ended: no message goes to a stand-in.
  const value = party && recipients.includes(party) ? party : "";
  const label = (/** @type {string} */ id) => (jobs.includes(id) ? `job ${id}` : id || "Choose…");
  const fields = [
    h(
      "div.fields",
      !owner && field("From", select({ name: "session" }, ids)),
      field("To", select({ name: "to", value, required: true }, ["", ...recipients], label)),
    ),
    field("Message", h("textarea", { name: "text", rows: 2, required: true })),
  ];
  const send = (/** @type {object} */ values) =>
    call("message_send", { session: OWNER, ...values });
  return (
    (owner ? recipients : ids).length > 0 &&
    h("section.card.padded", form("message", send, fields, submitButton("Send")))
  );
}

/**
 * @param {Message[]} messages
 * @param {Visitor} visitor
 */
function messageList(messages, visitor) {
  const rows = messages.map((message) => messageRow(message, visitor));
  if (visitor.owner) noteDelivery(messages);
  if (rows.length) return h("div.list", rows);
  return empty(
    "messages",
    "No messages",
    "Write to a session or a running job from here, or with ",
    h("code", "geselle message"),
    ".",
  );
}

/** @type {View} */
export function sessionsView({ params }, visitor) {
  const { party } = params;
  const sessions = query("sessions", ["session", "message"]);
  const messages = query(withParams("messages", params), ["message", "job"], "messages");
  const links = party && [
    h("a", { href: href("jobs", { session: party }) }, "Its jobs"),
    h("a", { href: href("sessions") }, "All messages"),
  ];
  return [
    pageHead("Sessions"),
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
          loaded(messages, (data) => messageList(data, visitor)),
        ),
        pager("sessions", params, messages.data?.[PAGE_MESSAGES - 1]?.id),
      ),
    ),
  ];
}
