// What a reader would see of a report, with everything unfolded.
page => {
  const all = (selector, root = page) => [...root.querySelectorAll(selector)];
  const style = node => page.defaultView.getComputedStyle(node);
  const box = node => node.getBoundingClientRect();
  all("details").forEach(fold => { fold.open = true; });
  const seen = {
    text: page.body.innerText,
    tags: [...new Set(all("*").map(node => node.localName))],
    attributes: [...new Set(all("*").flatMap(node => node.getAttributeNames()))],
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    ink: style(page.body).color,
    paper: style(page.body).backgroundColor,
    figures: all("figure").map(figure => ({
      title: figure.querySelector("h4").textContent,
      clipped: all("text", figure).filter(
        label => box(label).left < box(figure).left - 8 || box(label).right > box(figure).right + 8
      ).map(label => label.textContent),
      strokes: all(".series .line", figure).map(line => style(line).stroke),
      dots: all(".now .dot", figure).map(dot => [box(dot).x, box(dot).y]),
      bars: all(".rect", figure).map(bar => [bar.parentNode.textContent, box(bar).width]),
      squares: all(".map", figure).map(map => all("path:not(.shade-0)", map).reduce(
        (sum, path) => sum + Math.round(path.getTotalLength()), 0
      )),
    })),
  };
  page.querySelector("#dark").click();
  return { ...seen, chosenPaper: style(page.body).backgroundColor };
}
