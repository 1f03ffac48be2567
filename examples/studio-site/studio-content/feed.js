// Opens a topic's detail over the feed. The history entry says what is open, so Back needs no case of its own.
(() => {
  const feed = document.querySelector(".studio-feed");
  const pageAddress = () => location.pathname + location.search;

  if (!feed) {
    // A detail that was reloaded is a page of its own, and Back would change only its address.
    const loaded = pageAddress();
    const returning = history.state?.studio?.origin;
    addEventListener("popstate", () => {
      if (pageAddress() === loaded) return;
      history.replaceState({ returning }, "");
      history.scrollRestoration = "manual";
      location.reload();
    });
    return;
  }

  const dialog = document.body.appendChild(document.createElement("dialog"));
  const feedTitle = document.title;
  let origin = null; // the link that was chosen, and where the feed stood
  let leaving = false;
  dialog.className = "studio-dialog";

  function expand(picture, thumbnail) {
    if (!picture || !thumbnail || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const from = thumbnail.getBoundingClientRect();
    const to = picture.getBoundingClientRect();
    const start = `translate(${from.x - to.x}px, ${from.y - to.y}px) scale(${from.width / to.width})`;
    const timing = { duration: 400, easing: "ease-out" };
    // The small picture stands in until the large one has arrived.
    picture.style.background = `center / cover url(${JSON.stringify(thumbnail.currentSrc)})`;
    picture.animate({ transform: [start, "none"] }, timing);
    dialog.animate({ backgroundColor: "transparent", offset: 0 }, timing);
  }

  function show(state) {
    // Cloned within the template's own document, so that the other pictures are never asked for.
    const detail = feed.querySelector(`#topic-${state.topic} > template`).content.cloneNode(true);
    const figures = [...detail.querySelectorAll(".studio-picture")];
    const chosen = figures.find((figure) => figure.dataset.picture === state.picture) ?? figures[0];
    const title = detail.querySelector(".studio-title").textContent;
    figures.filter((figure) => figure !== chosen).forEach((figure) => figure.remove());
    dialog.replaceChildren(detail);
    dialog.setAttribute("aria-label", title);
    document.title = `${title} – ${feedTitle}`;
    origin = state.origin;
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
    dialog.querySelector(".studio-overview").focus();
    return chosen?.querySelector("img");
  }

  function returnTo({ link, top }) {
    const chosen = document.getElementById(link);
    chosen?.focus({ preventScroll: true });
    chosen?.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    scrollTo({ top, behavior: "instant" });
  }

  function hide() {
    if (!origin) return;
    dialog.close();
    dialog.replaceChildren();
    document.title = feedTitle;
    returnTo(origin);
    origin = null;
  }

  // Once only, or a double click would leave the site.
  function leave() {
    if (!origin || leaving) return;
    leaving = true;
    history.back();
  }

  function chosenLink(event) {
    const plain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
    const link = plain && event.target.closest("a[data-topic], a.studio-overview");
    if (link) event.preventDefault();
    return link;
  }

  feed.addEventListener("click", (event) => {
    const link = chosenLink(event);
    if (!link) return;
    const studio = { ...link.dataset, origin: { link: link.id, top: scrollY } };
    history.pushState({ studio }, "", link.href);
    // For this entry alone: a reload would scroll the topic's page as far down as the feed was.
    history.scrollRestoration = "manual";
    expand(show(studio), link.querySelector("img"));
  });

  dialog.addEventListener("click", (event) => {
    const link = chosenLink(event);
    if (!link) return;
    if (!link.dataset.topic) return leave();
    const studio = { ...link.dataset, origin };
    history.replaceState({ studio }, "", link.href);
    show(studio);
  });

  dialog.addEventListener("close", () => dialog.open || leave());

  addEventListener("popstate", ({ state }) => {
    leaving = false;
    if (state?.studio) show(state.studio);
    else hide();
  });

  if (history.state?.returning) {
    returnTo(history.state.returning);
    history.replaceState(null, "");
    addEventListener("load", () => setTimeout(() => (history.scrollRestoration = "auto")));
  }

  feed.addEventListener("keydown", (event) => {
    const item = event.altKey ? null : event.target.closest(".studio-gallery li");
    const beside = { ArrowLeft: item?.previousElementSibling, ArrowRight: item?.nextElementSibling };
    if (!beside[event.key]) return;
    event.preventDefault();
    beside[event.key].firstElementChild.focus({ preventScroll: true });
    beside[event.key].scrollIntoView({ block: "nearest", inline: "start" });
  });
})();
