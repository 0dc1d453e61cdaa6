// A decision in plain words, with the policy's own figures below.

import { plainly } from "./advice.js";
import { h } from "./dom.js";
import { capital, percent, score } from "./format.js";
import { chip } from "./widgets.js";

export const KINDS = { affect: "Feelings", words: "Words", frame: "Frames" };

const OBEYED = {
  off_record: "Off the record",
  forget_last: "Forgotten",
  forget_topic: "To forget",
};

export function verdict({ pending, kept, obeyed, passed_over: wordsOnly }) {
  if (pending) return chip("Waiting", ".warn");
  if (OBEYED[obeyed]) return chip(OBEYED[obeyed], ".accent");
  return kept ? chip(wordsOnly ? "Kept as words" : "Kept", ".good") : chip("Skipped");
}

function judgement({ policy, kind, kept, label, intensity, memorability, threshold }) {
  const enough = kept ? "" : "not ";
  const reached = memorability >= threshold - 1e-7;
  if (kind === "frame" && policy === "adaptive" && reached && !kept) {
    return "It was unusual enough, but no more frames are kept in this hour.";
  }
  if (kept !== reached) return null; // a budget decided, as its reason says
  if (policy === "pad_arousal" || policy === "intensity") {
    return `${capital(label)} at ${score(intensity)} was ${enough}strong enough.`;
  }
  if (kind === "frame" && (policy === "adaptive" || policy === "vision")) {
    return `Their expression or the view was ${enough}unusual enough.`;
  }
  if (policy !== "adaptive") return null;
  const what = kind === "affect" ? "how it felt and what it told" : "what it told of their life";
  const top = (rank) => `the top ${percent(Math.max(0.01, 1 - rank))}`;
  return `By ${what}, it is in ${top(memorability)} of their turns. The policy was picking ${top(threshold)}.`;
}

export function why(decision) {
  const reason = capital(plainly(decision.reason));
  const plain = decision.by_policy && decision.threshold !== null && judgement(decision);
  if (!plain) return h("p", `${reason}.`);
  return [h("p", plain), h("p.muted.small", `${reason}, by the ${decision.policy} policy.`)];
}
