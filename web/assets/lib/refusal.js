// Why the gateway did not do something, in words for this page. The gateway's own next steps name
// tools and their parameters, so it sends only a name for those.

/** @type {Record<string, string>} by the name of an ADVICE in src/ */
const ADVICE = {
  add_root: "add one to the roots under Settings",
  amend: "use Amend to add to its task",
  apply_others:
    "nothing was applied. Apply the other files one by one under Changes, and edit the rest by hand",
  check_path: "check the path, which starts at the job's folder",
  choose_recipient: "choose another recipient",
  choose_writer: "choose a type such as coder, or leave this field empty",
  correct: "use Correct to tell the model more",
  list_jobs: "it may have been removed for its age, and Jobs lists the others",
  log_in: "log in as the owner with the lock in the sidebar",
  look_again: "the job has moved on, and the page now shows how it stands",
  make_room: "wait until one has ended, or cancel one",
  name_folder: "choose one under Folder",
  read_question: "read the question that it asks now, and approve or decline that",
  shorten: "shorten or split the task, or load the model with a larger context",
  try_again: "try again in a moment",
  undo_others:
    "nothing was undone. Untick what is named here to undo the other files, and edit the rest by hand",
  wait: "wait for it, or cancel it",
};

/** @type {Record<string, string>} the labels of the fields that stand for a tool's parameters */
export const LABELS = { edit: "May change", files: "Files" };

export class Refusal extends Error {
  /**
   * @param {{ message: string, advice?: string, parameter?: string }} parts
   * @param {number} status of the response; 0 when there was none
   */
  constructor({ message, advice = "", parameter }, status) {
    const place = parameter ? `${LABELS[parameter] ?? parameter}: ` : "";
    super(place + [message, ADVICE[advice]].filter(Boolean).join("; "));
    this.status = status;
  }
}
