// The browser's camera, as a source of frames.

import { rest } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { openDevice } from "./devices.js";

const BETWEEN_FRAMES = 250;
const LONGEST_SIDE = 960;

/** `send` gets each frame, and is awaited before the next is taken. `ended` hears of a stop. */
export function browserCamera(send, ended, isShown) {
  const video = h("video", { playsinline: true, "aria-label": "This browser's camera" });
  const canvas = h("canvas");
  let stream = null;
  video.muted = true;

  function snapshot() {
    const scale = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
    canvas.width = Math.round(video.videoWidth * scale);
    canvas.height = Math.round(video.videoHeight * scale);
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
    return new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.88));
  }

  function stop() {
    if (!stream) return;
    for (const track of stream.getTracks()) track.stop();
    stream = video.srcObject = null;
    ended();
  }

  async function film(mine) {
    while (stream === mine) {
      const frame = !document.hidden && (await snapshot());
      await Promise.all([frame && stream === mine && send(frame), rest(BETWEEN_FRAMES)]);
    }
  }

  async function start() {
    stream = video.srcObject = await openDevice("camera", { video: { width: { ideal: 1280 } } });
    if (!isShown()) return stop(); // they left while the browser was asking
    stream.getVideoTracks()[0].addEventListener("ended", stop);
    try {
      await video.play();
    } catch (error) {
      stop();
      throw error;
    }
    film(stream);
  }

  return { video, start, stop, snapshot, isOn: () => stream !== null };
}
