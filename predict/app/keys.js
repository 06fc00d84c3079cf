// The labelling tab's keys. They act through its own controls, so the server sees nothing special.
document.addEventListener("keydown", (event) => {
  const control = (id) => document.getElementById(id);
  const typing = event.target.matches("textarea, input[type=text], input[type=number]");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !control("confirm")?.offsetParent) return;

  const turn = (id, degrees) => {
    const slider = control(id).querySelector("input[type=range]");
    const value = Number(slider.value) + degrees;
    slider.value = id === "azimuth" ? (value + 360) % 360 : value;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const step = event.shiftKey ? 10 : 1;
  const action = {
    arrowleft: () => turn("azimuth", -step),
    arrowright: () => turn("azimuth", step),
    arrowdown: () => turn("elevation", -step),
    arrowup: () => turn("elevation", step),
    q: () => turn("tilt", step),
    e: () => turn("tilt", -step),
    f: () => turn("azimuth", 180),
    o: () => control("occluded").querySelector("input").click(),
    enter: () => control("confirm").click(),
    n: () => control("skip").click(),
    p: () => control("back").click(),
  }[event.key.toLowerCase()];
  if (action) {
    event.preventDefault();
    action();
  }
});
