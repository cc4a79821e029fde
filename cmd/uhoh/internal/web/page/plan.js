// The one dialog through which the page changes anything: preview, decide, apply, and take it back.
import { Failure, at, changed, get, post } from "./api.js";
import { button, fill, h, icon, keepingFocus, modal, notice } from "./dom.js";
import { headline } from "./events.js";
import { count } from "./format.js";
import { failed } from "./load.js";
import { conflictCount, conflictList, effectsView, gist, isEmpty, sourceView, warningsView } from "./preview.js";

/** @typedef {{confirm?: boolean, on_conflict?: string, git?: boolean, yes?: boolean}} Options */
/** @typedef {{sources: API.Recovery[], effects: API.Effect[], warnings: string[], remote?: string[], applied: boolean, takeBack?: () => void}} Plan */
/** @typedef {{title: string, about: string, verb: string, done: string, run: (options: Options, previewed?: Plan) => Promise<Plan>}} Request */

const policies = [
  ["skip", "Keep the later work", "Everything else comes back."],
  ["overwrite", "Replace the later work", "It is saved first, and can come back."],
];

/** @param {Request} request */
function open(request) {
  /** @type {Options} */
  const options = {};
  let turn = 0;
  const title = h("h2", { id: "dialog-title", tabindex: -1, autofocus: true }, request.title);
  const [body, footer] = [h("div", "body"), h("footer")];
  const dialog = modal(h("header", "", title, h("p", "", request.about)), body, footer);
  const close = (label = "Cancel", kind = "") => button(kind, () => dialog.close(), label);
  const untouched = () => h("p", "", icon("shield"), "Nothing has changed yet.");
  dialog.addEventListener("cancel", (event) => dialog.ariaBusy && event.preventDefault());

  /** @param {string} key @param {"radio" | "checkbox"} type @param {boolean | undefined} checked @param {Options} changes @param {string} label @param {string} [note] */
  function option(key, type, checked, changes, label, note) {
    const onchange = () => preview(undefined, changes);
    return h("label", "option", h("input", { type, name: type, checked, "data-key": key, onchange }), h("span", "", h("strong", "", label), note && h("small", "", note)));
  }

  /** @param {Plan} plan */
  function questions(plan) {
    const conflicts = conflictCount(plan.sources);
    const stuck = options.on_conflict && plan.sources.some((r) => r.blocking);
    return [
      conflicts > 0 && notice("warn", `${count(conflicts, "conflict")} with work done since.`, conflictList(plan.sources),
        stuck && h("p", "", "uhoh has no copy of some of that work, so it will not replace it."),
        h("div", { class: "options", role: "radiogroup", "aria-label": "What to do about conflicts" },
          policies.map(([policy, label, note]) => option(policy, "radio", options.on_conflict === policy, { on_conflict: policy }, label, note)))),
      plan.remote?.length && notice("warn", `${plan.remote.join(", ")} is remote, so these changes may be other people's.`, option("yes", "checkbox", options.yes, { yes: !options.yes }, "Change it all the same")),
    ];
  }

  /** @param {HTMLElement} [because] says why an apply has led back here @param {Options} [changes] */
  async function preview(because, changes) {
    const mine = ++turn;
    Object.assign(options, changes);
    body.ariaBusy = "true";
    fill(footer, untouched(), close());
    const plan = await request.run(options).catch((error) => failed(error, preview));
    if (mine !== turn) return;
    body.ariaBusy = null;
    if (plan instanceof HTMLElement) return fill(body, plan);
    const warnings = [...plan.warnings, ...plan.sources.flatMap((r) => r.warnings)];
    const [blocked, empty] = [plan.sources.some((r) => r.blocking) || Boolean(plan.remote?.length && !options.yes), plan.sources.every(isEmpty)];
    keepingFocus(body, () => fill(body, because, gist(plan.sources), questions(plan),
      empty && !blocked && notice("plain", "There is nothing to change.", conflictCount(plan.sources) > 0 ? "All that is left clashes with later work." : "What can come back is already there."),
      warningsView(warnings), (options.git || warnings.some((w) => w.includes("--git"))) && option("git", "checkbox", options.git, { git: !options.git }, "Put back git's branches and index too", "That is what --git does."),
      effectsView(plan.effects), plan.sources.map(sourceView)));
    if (empty && !blocked) return fill(footer, untouched(), close("Close"));
    fill(footer, h("p", "", icon("shield"), blocked ? "Nothing has changed yet. Decide above to go on." : "Nothing has changed yet. What this replaces is saved first."),
      close(), h("button", { type: "button", class: "primary", id: "apply", disabled: blocked, onclick: () => apply(plan) }, request.verb));
  }

  /** @param {Plan} previewed */
  async function apply(previewed) {
    dialog.ariaBusy = "true";
    body.inert = true;
    fill(footer, h("p", { class: "working", role: "status" }, "Saving the present state, writing, and reading it back. It goes on even if you close this page."));
    try {
      const result = await request.run({ ...options, confirm: true }, previewed);
      const left = result.sources.reduce((sum, r) => sum + r.skipped, 0);
      const { takeBack } = result;
      fill(title, result.applied ? request.done : "Nothing had to change");
      fill(body, result.applied && notice("good", "It is done, and checked.", "uhoh read the result back and compared it with the plan.", left > 0 && ` It left ${count(left, "conflict")} alone.`),
        result.sources.map(sourceView), warningsView(result.sources.flatMap((r) => r.warnings).filter((w) => !previewed.sources.some((r) => r.warnings.includes(w)))), effectsView(previewed.effects));
      fill(footer, h("p"), result.applied && takeBack && button("", () => [dialog.close(), takeBack()], icon("undo"), "Take this back"), close("Done", "primary"));
    } catch (error) {
      if (error instanceof Failure && [403, 409].includes(error.status)) {
        await preview(notice("warn", "Something changed after the preview, so uhoh stopped.", "Here is the plan as it stands now."));
      } else {
        const unknown = error instanceof Failure && error.status === 0;
        fill(body, failed(error), unknown && h("p", "", "It may have been applied, or not. The timeline says which once the daemon is back, and running it again is safe."));
        fill(footer, h("p"), close("Close"), button("primary", preview, "Preview again"));
      }
    }
    dialog.ariaBusy = null;
    body.inert = false;
    title.focus();
    changed();
  }

  void preview();
}

/** @param {API.Recovery} r @param {API.Effect[]} [effects] @returns {Plan} */
function single(r, effects = []) {
  const warnings = (r.siblings ?? []).filter((e) => e.loss).map((e) => `event ${e.id} happened at the same time, and is recovered on its own: ${e.summary}`);
  warnings.push(...(r.still_lost ?? []).map((e) => `event ${e.id} is another loss of that time, and is not recovered yet: ${e.summary}`));
  const takeBack = () => recoverEvent({ id: Number(r.recovery_id), type: "recovered", time: "", summary: `What it wrote to ${r.source} is reversed. Later work stays.` });
  return { sources: [r], effects, warnings, applied: r.applied, takeBack };
}

/** @param {string | undefined} project @param {string} since @returns {Promise<API.Effect[]>} */
async function effectsSince(project, since) {
  return project ? /** @type {API.EffectPage} */ (await get(at("projects", project, "effects"), { since })).items : [];
}

/** @param {Pick<API.Entry, "id" | "type" | "time" | "summary" | "project" | "cause">} e @param {import("./choice.js").Choice} [choice] */
export function recoverEvent(e, choice) {
  const [scope, part] = [choice?.scope(), choice?.describe()];
  const words = e.type === "recovered" ? { title: "Take back this recovery?", verb: "Take it back", done: "Taken back" } : { title: `Recover ${part || "this event"}?`, verb: "Recover", done: "Recovered" };
  open({ ...words, about: headline(e.summary), run: async (options, previewed) => {
    const effects = previewed || e.type === "recovered" ? [] : await effectsSince(e.project, e.cause?.turn ?? e.cause?.operation ?? e.time);
    return single(await post("recoveries", { event: e.id, ...scope, ...options }), effects);
  } });
}

/** @param {string} project @param {API.Snapshot} snapshot @param {import("./choice.js").Choice} choice */
export function restoreSnapshot(project, snapshot, choice) {
  const { paths } = choice.scope();
  open({ title: `Return ${choice.describe() || snapshot.project} to this snapshot?`, about: "Unlike a recovery, this also takes back the work done since.", verb: "Restore", done: "Restored",
    run: async (options, previewed) => single(
      // It may delete no more files than the user has been shown.
      await post(at("projects", project, "restore", snapshot.id), { paths, ...options, max_deletions: previewed?.sources[0].files.filter((f) => f.action === "delete" && f.kind !== "folder" && f.kind !== "git").length }),
      previewed ? [] : await effectsSince(project, snapshot.time)) });
}

/** Undoes an operation, or takes back an undo. @param {string} project @param {{id: string, title: string, noun: string, reverses: boolean}} work */
export function reverseOperation(project, work) {
  const words = work.reverses ? { title: `Take back this ${work.noun}?`, verb: "Take it back", done: "Taken back" } : { title: `Undo this ${work.noun}?`, verb: "Undo", done: "Undone" };
  open({ ...words, about: work.title, run: async (options) => {
    /** @type {API.Reversal} */
    const r = await post(at("projects", project, "operations", work.id, work.reverses ? "redo" : "undo"), options);
    const takeBack = () => reverseOperation(project, { id: String(r.id), title: `Undo of: ${work.title}`, noun: "undo", reverses: true });
    return { ...r, takeBack: work.reverses ? undefined : takeBack };
  } });
}
