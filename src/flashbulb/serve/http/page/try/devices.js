// Asking the browser for its camera or its microphone.

export async function openDevice(name, constraints) {
  if (!navigator.mediaDevices) {
    throw new Error(`Browsers allow the ${name} only on localhost or over HTTPS.`);
  }
  try {
    return await navigator.mediaDevices.getUserMedia(constraints);
  } catch (error) {
    const refusals = {
      NotAllowedError: `The ${name} was refused. Allow it in the browser's settings for this site.`,
      NotFoundError: `This device has no ${name}.`,
      NotReadableError: `The ${name} cannot be opened. Another program may be using it.`,
    };
    throw new Error(refusals[error.name] ?? `The ${name} did not start: ${error.message}`);
  }
}
