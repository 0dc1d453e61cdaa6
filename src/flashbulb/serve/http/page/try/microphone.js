// The browser's microphone, for one recording at a time.

import { openDevice } from "./devices.js";

const LONGEST = 60_000;

/** Gives a function that stops it, and a promise of the sound: null if it was thrown away. */
export async function record() {
  const stream = await openDevice("microphone", { audio: true });
  const recorder = new MediaRecorder(stream);
  const pieces = [];
  let wanted = true;

  function stop(keep = true) {
    wanted &&= keep;
    if (recorder.state !== "inactive") recorder.stop();
  }

  const timer = setTimeout(stop, LONGEST);
  recorder.ondataavailable = ({ data }) => pieces.push(data);
  const sound = new Promise((done) => {
    recorder.onstop = () => {
      clearTimeout(timer);
      for (const track of stream.getTracks()) track.stop();
      done(wanted ? new Blob(pieces, { type: recorder.mimeType }) : null);
    };
  });
  recorder.start();
  return { stop, sound };
}
