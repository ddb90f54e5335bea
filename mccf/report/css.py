"""The styles of the HTML that pages and reports hold. This module imports nothing, so a page can paint at once."""

# Tables, on a page or in a report.
GRID = """
.mccf-grid { overflow-x: auto; }
.mccf-grid table { border-collapse: collapse; width: 100%; font-size: 0.875rem; font-variant-numeric: tabular-nums; }
.mccf-grid th, .mccf-grid td { padding: 0.25rem 0.55rem; text-align: left; vertical-align: top; }
.mccf-grid th { border-bottom: 2px solid #8888; }
.mccf-grid td { border-bottom: 1px solid #8883; }
.mccf-grid .number { text-align: right; white-space: nowrap; }
.mccf-grid th.number { white-space: normal; }
.mccf-grid td:has(> b) { background: #0072b230; }
.mccf-grid .section th { padding-top: 0.7rem; border-bottom: 1px solid #8886; font-size: 0.78rem; opacity: 0.88; }
.mccf-grid th button { padding: 0; border: 0; background: none; color: inherit; font: inherit; text-align: inherit; }
.mccf-grid th button:hover, .mccf-grid [aria-sort$="ending"] button { text-decoration: underline; }
.mccf-grid [aria-sort="ascending"] button::after { content: "\\a0↑"; }
.mccf-grid [aria-sort="descending"] button::after { content: "\\a0↓"; }
.mccf-grid small { display: block; opacity: 0.88; font-size: 0.72rem; line-height: 1; }
@media (max-width: 640px) {
  .mccf-grid:has(th:nth-child(6))::before { content: "Scroll sideways for more columns"; font-size: 0.8rem; }
}
.mccf-caption { opacity: 0.88; font-size: 0.85rem; margin: 0.5rem 0 0; }
"""

# The items of a recommendation list.
CARDS = """
.mccf-card { display: grid; grid-template-columns: 1.6rem 1fr auto; gap: 0.1rem 0.5rem; }
.mccf-card { padding: 0.65rem 0; border-bottom: 1px solid #8884; }
.mccf-card > div { min-width: 0; overflow-wrap: anywhere; }
.mccf-card .wide { grid-column: 2 / 4; font-size: 0.875rem; }
.mccf-card .figure { text-align: right; }
.mccf-card small { display: block; opacity: 0.88; font-size: 0.8rem; }
.mccf-chip { display: inline-block; margin: 0.2rem 0.3rem 0 0; padding: 0 0.45rem; }
.mccf-chip { border-radius: 1rem; font-size: 0.78rem; }
.mccf-below { padding: 0 0.4rem; border: 1px solid #d55e00; border-radius: 0.25rem; background: #d55e0022; }
.mccf-below { font-size: 0.78rem; white-space: nowrap; }
"""

# People's own words.
QUOTES = """
.mccf-quotes { margin: 0 0 0.6rem; font-size: 0.875rem; line-height: 1.4; overflow-wrap: anywhere; }
.mccf-quotes p, .mccf-quotes small { margin: 0; font-size: inherit; }
.mccf-quotes mark { background: #E69F0055; color: inherit; }
.mccf-quotes small { display: block; opacity: 0.88; font-size: 0.8rem; }
.mccf-quotes blockquote { margin: 0.3rem 0 0; padding: 0 0 0 0.6rem; border-left: 3px solid #8886; opacity: 1; }
.mccf-quotes blockquote { white-space: pre-line; max-height: 24rem; overflow-y: auto; }
"""

# Every HTML report.
REPORT = """
body { font-family: system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; color: #222; }
pre { white-space: pre-wrap; background: #f3f4f6; padding: 0.75rem; }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(28rem, 100%), 1fr)); gap: 1rem; }
.charts > * { min-width: 0; }
figure { margin: 0.8rem 0; }
.answer { font-size: 1.08rem; background: #0072b214; border-left: 4px solid #0072b2; padding: 0.7rem 1rem; }
.tiles { display: flex; flex-wrap: wrap; gap: 0.4rem; }
.tiles div { flex: 1 1 6rem; min-width: 0; border: 1px solid #8885; border-radius: 0.3rem; padding: 0.4rem 0.5rem; }
.tiles b { display: block; font-size: 1.2rem; }
.tiles small { display: block; opacity: 0.88; line-height: 1.2; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 0.15rem 1rem; break-inside: avoid; }
dt { font-weight: 600; }
dd { margin: 0; }
"""

# For a report to print. Its text is as wide on a screen as on A4 or Letter, so a chart is printed as it was drawn.
PAPER = """
@page { size: A4; margin: 14mm; }
@page { @bottom-center { content: "Page " counter(page) " of " counter(pages); font: 8pt system-ui, sans-serif; } }
section:first-of-type { break-before: page; }
ol.answer { padding-left: 2.2rem; }
body { max-width: 180mm; font-size: 0.9rem; line-height: 1.4; overflow-wrap: break-word; print-color-adjust: exact; }
h1 { font-size: 1.6rem; line-height: 1.2; margin-bottom: 0.3rem; }
h2 { font-size: 1.2rem; margin: 1.8rem 0 0.5rem; padding-bottom: 0.2rem; border-bottom: 1px solid #8886; }
h3 { font-size: 1rem; margin: 1.2rem 0 0.4rem; }
h2, h3, .lead { break-after: avoid; }
figure, tr, li, .tiles, .mccf-quotes { break-inside: avoid; }
figure.long { break-inside: auto; }
li { margin-bottom: 0.25rem; }
.charts { display: block; }
.mccf-grid table { font-size: 0.74rem; }
.mccf-grid th, .mccf-grid td { padding: 0.2rem 0.4rem; }
.mccf-grid .number + :not(.number) { padding-left: 0.8rem; }
.mccf-caption { font-size: 0.78rem; margin-top: 0.3rem; break-before: avoid; }
@media print {
  body { margin: 0 auto; padding: 0; }
  .mccf-grid { overflow: visible; }
  .mccf-grid::before, .modebar-container { display: none !important; }
  .mccf-grid td:not(.number), .mccf-grid th:first-child { overflow-wrap: anywhere; min-width: 4.2rem; }
}
"""

# The pages. Streamlit gives a container with the key "name" the class "st-key-name".
DASHBOARD = """
[data-testid="stMainBlockContainer"] { padding: 3.5rem clamp(1rem, 3vw, 3rem) 4rem; max-width: 90rem; }
/* Beside a sidebar, the header holds only a menu in the corner, so the title can move up into it. */
@media (min-width: 769px) {
  [data-testid="stMainBlockContainer"] { padding-top: 1.25rem; }
  [data-testid="stHeader"] { background: none; }
  [data-testid="stHeader"], [data-testid="stToolbar"] { pointer-events: none; }
  [data-testid="stHeader"] button { pointer-events: auto; }
}
@media (min-width: 1200px) {
  .st-key-weights { gap: 0.25rem; }
  .st-key-weights [data-testid="stSlider"] { display: grid; grid-template-columns: 5rem 1fr; align-items: center; }
}
[data-testid="stCaptionContainer"] { opacity: 0.88; }
.mccf-tiles { display: flex; flex-wrap: wrap; gap: 0.5rem 2.5rem; }
.mccf-tiles span, .mccf-tiles small { display: block; font-size: 0.78rem; line-height: 1.3; opacity: 0.88; }
.mccf-tiles b { display: block; font-size: 1.4rem; font-weight: 600; line-height: 1.4; white-space: nowrap; }
[class*="st-key-long-table"] .mccf-grid { max-height: 48rem; }
.st-key-answer :is(p, .mccf-quotes, [data-testid="stMarkdownContainer"], [data-testid="stCaptionContainer"]) {
  margin-bottom: 0;
}
.mccf-notes { margin: 0; font-size: 0.875rem; overflow-wrap: anywhere; }
.st-key-improve-controls > div:has([data-testid="stSelectbox"]) { min-width: 13rem; }
.mccf-job { border-radius: 0.25rem; padding: 0 0.25rem; min-width: 2.4rem; height: 1.2rem; white-space: nowrap; }
.mccf-jobs :is(th, td) { padding: 1px 2px; border: 0; font-size: 0.75rem; line-height: 1.2rem; white-space: nowrap; }
.mccf-jobs td:first-child { font-size: 0.82rem; white-space: normal; min-width: 8rem; }
.mccf-group { margin: 0.5rem 0 0.25rem 0.5rem; font-size: 0.78rem; font-weight: 600; opacity: 0.88; }
[data-testid="stSidebarHeader"] { height: 2.5rem; margin-bottom: 0; }
.st-key-glance [data-testid="stVerticalBlock"] { gap: 0.5rem; }
.st-key-glance h3 { padding-top: 0; }
.st-key-glance [data-testid="stMarkdownContainer"] > p { font-size: 0.9rem; }
.st-key-glance [data-testid="stColumn"] { min-width: 17rem; }
@media (min-width: 641px) {
  .st-key-glance [data-testid="stMarkdown"] p { min-height: 5.8rem; }
}
.st-key-compare-controls > div:has(> [data-testid="stSelectbox"]) { min-width: 9rem; }
.st-key-criteria-bars { overflow-x: auto; }
.st-key-criteria-bars > div { min-width: 48rem; }
.st-key-curves { gap: 0; }
.st-key-networks, .st-key-list-chart { overflow-x: auto; }
.st-key-list-chart > div { min-width: 38rem; }
@media (max-width: 640px) {
  :is(.st-key-networks, .st-key-criteria-bars)::before {
    content: "Scroll sideways for the rest";
    font-size: 0.8rem;
  }
}
.st-key-networks > div { min-width: 54rem; }
.st-key-recommend-controls > div:has([data-testid="stSelectbox"]) { min-width: 9rem; }
:is(.st-key-traced, .st-key-train-controls) > div:has([data-testid="stSelectbox"], [data-testid="stMultiSelect"]) {
  min-width: 13rem;
}
/* The dark theme's blue is light enough to read as text, and so too light to carry white text. */
[data-testid="stMultiSelect"] [data-tag], [data-testid="stBaseButton-primary"]:enabled { background-color: #0072b2; }
@media (max-width: 640px) {
  .mccf-tiles { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); column-gap: 1rem; }
}
/* On a phone the cards come first. The filters follow them, with the weights. */
@media (max-width: 640px) {
  div:has(> .st-key-list-chart) { display: none; }
  div:has(> .st-key-list-filters) { order: 1; }
  .st-key-weights { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 0 1.5rem; }
}
"""
