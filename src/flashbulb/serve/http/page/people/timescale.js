// A time axis for bursts of decisions: true to time within a burst, with the silences cut out.

const SILENCE = 10 * 60 * 1000;
const WIDEST_GAP = 14;

/** For times in ascending order, gives each one's place and the extent of each burst. */
export function timescale(times, left, right) {
  const bursts = [];
  times.forEach((time, index) => {
    if (!index || time - times[index - 1] > SILENCE) bursts.push({ times: [] });
    bursts.at(-1).times.push(time);
  });
  const gap = Math.min(WIDEST_GAP, (right - left) / bursts.length / 4);
  const room = right - left - gap * (bursts.length - 1);
  // By the root, so that a long visit cannot squeeze a short one out of sight.
  const weight = (burst) => Math.sqrt(burst.times.length);
  const total = bursts.reduce((sum, burst) => sum + weight(burst), 0);
  const places = [];
  let x = left;
  for (const burst of bursts) {
    const width = (room * weight(burst)) / total;
    const margin = Math.min(20, width / 5);
    const [first, last] = [burst.times[0], burst.times.at(-1)];
    for (const time of burst.times) {
      const share = last > first ? (time - first) / (last - first) : 0.5;
      places.push(x + margin + share * (width - 2 * margin));
    }
    Object.assign(burst, { x, width, first, last });
    x += width + gap;
  }
  return { places, bursts };
}
