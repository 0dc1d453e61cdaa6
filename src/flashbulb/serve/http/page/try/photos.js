// Photos that are dropped or chosen. One of them is the one in view.

import { request } from "../parts/api.js";
import { fill, h } from "../parts/dom.js";
import { icon } from "../parts/icons.js";
import { button } from "../parts/widgets.js";

/** `changed` hears of each change, and of why a photo cannot be shown. */
export function photoTray(changed) {
  const input = h("input", {
    type: "file",
    accept: "image/*,.heic,.heif",
    multiple: true,
    hidden: true,
  });
  const preview = h("img", { alt: "The chosen photo" });
  const strip = h("div.strip", { role: "group", "aria-label": "Chosen photos" });
  const choose = button([icon("photo"), "Choose photos"], () => input.click());
  let photos = [];
  let chosen = null;

  function pick(photo) {
    chosen = photo;
    if (photo) preview.src = photo.url;
    else preview.removeAttribute("src");
    for (const one of photos) one.node.setAttribute("aria-pressed", one === photo);
    changed();
  }

  function drop(photo) {
    photos = photos.filter((one) => one !== photo);
    photo.node.remove();
    URL.revokeObjectURL(photo.url);
    if (photo === chosen) pick(null);
  }

  /** Most browsers cannot show HEIC, which phones save. */
  async function convert(photo) {
    try {
      const jpeg = await (
        await request("POST", "/preview", { form: { image: photo.file } })
      ).blob();
      if (!photos.includes(photo)) return;
      URL.revokeObjectURL(photo.url);
      photo.node.firstChild.src = photo.url = URL.createObjectURL(jpeg);
      if (photo === chosen) preview.src = photo.url;
    } catch (error) {
      if (!photos.includes(photo)) return;
      drop(photo);
      changed(error.message);
    }
  }

  function take(files) {
    for (const { url } of photos) URL.revokeObjectURL(url);
    photos = [...files].map((file) => {
      const photo = { file, url: URL.createObjectURL(file) };
      const thumbnail = h("img", { src: photo.url, alt: file.name });
      thumbnail.addEventListener("error", () => convert(photo), { once: true });
      photo.node = button(thumbnail, () => pick(photo));
      return photo;
    });
    fill(strip, photos.length > 1 && photos.map(({ node }) => node));
    pick(photos[0] ?? null);
  }

  function acceptDrops(zone) {
    zone.addEventListener("dragover", () => zone.classList.add("over"));
    zone.addEventListener("dragleave", () => zone.classList.remove("over"));
    zone.addEventListener("drop", ({ dataTransfer }) => {
      zone.classList.remove("over");
      if (dataTransfer.files.length) take(dataTransfer.files);
    });
  }

  input.addEventListener("change", () => {
    if (input.files.length) take(input.files);
    input.value = ""; // so that the same file can be chosen again
  });

  return {
    controls: [choose, input],
    preview,
    strip,
    acceptDrops,
    clear: () => take([]),
    /** A photo is used once, or it would go with the next words too. */
    spend: (file) => photos.filter((photo) => photo.file === file).forEach(drop),
    files: () => photos.map(({ file }) => file),
    chosen: () => chosen?.file,
  };
}
