// In a block, as the library leaves its own names in the global scope.
{
  const place = document.getElementById("chart");
  const spec = JSON.parse(document.getElementById("spec").textContent);
  // It could override the options below.
  delete spec.usermeta;
  // A link in the data leads nowhere, not even to a look-up of its host.
  const load = () => Promise.reject(new Error("This page is offline."));
  const sanitize = async (href) => (href.startsWith("data:image/") ? { href } : load());
  const actions = { export: true, source: false, compiled: false, editor: false };
  // With `ast`, the chart's expressions are interpreted and never become code.
  const options = { mode: "vega-lite", ast: true, actions, loader: { load, sanitize } };
  vegaEmbed(place, spec, options).catch((error) => {
    place.textContent = `This chart cannot be drawn: ${error.message}`;
  });
}
