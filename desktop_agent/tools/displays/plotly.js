const place = document.getElementById("chart");
// Plotly makes links of the tags in any text. They lose their tags, and keep their words.
const unlinked = (key, value) => (typeof value === "string" ? value.replace(/<\/?a\b[^>]*>/gi, "") : value);
const { data, layout, frames } = JSON.parse(document.getElementById("spec").textContent, unlinked);
const config = { responsive: true, displaylogo: false, showSendToCloud: false };
Plotly.newPlot(place, { data, layout, frames, config }).catch((error) => {
  place.textContent = `This chart cannot be drawn offline: ${error.message}`;
});
