// The server's messages are for programs and terminals too. Here they name the page's controls.

const FOR_A_TERMINAL = /`|--[a-z]|\w=\w|\bSee \/docs/;
const ADVICE = [
  [/whole store is paused/, "Press Resume, at the top."],
  [/was erased/, "To bring them back, record their consent under Try it."],
  [/consent/, "Their consent is set on their page, under Settings."],
];

export const plainly = (reason) =>
  reason.replace("privacy.opt_in is set", "it is needed first").replace(/^\w+: (?=[A-Z])/, "");

export function advised(message, status) {
  const sentences = plainly(message).split(/(?<=[.!?]) (?=[A-Z`])/);
  const kept = sentences.filter((sentence, index) => !index || !FOR_A_TERMINAL.test(sentence));
  const advice = status === 409 && ADVICE.find(([cause]) => cause.test(message))?.[1];
  return [...kept, advice].filter(Boolean).join(" ");
}
