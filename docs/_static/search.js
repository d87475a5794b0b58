// Lists the sections that match a query, best first. booksite/search.py writes SECTIONS.
{
  // A formula is one word, so that an excerpt never cuts through it.
  const WORD = /\\\(.*?\\\)|[\p{L}\p{M}\p{N}]+/gu;
  const WEIGHTS = { heading: 3, prose: 1, code: 0.3 };
  const CHAPTER_WEIGHT = 1.3; // A chapter teaches what the appendix only mentions.
  const stemmer = new Stemmer(); // Sphinx's, like the stopwords.

  // Without accents, so that "Rodriguez" finds "Rodríguez". R with a hat on it is "rhat".
  const plain = (word) =>
    word
      .replace(/\\(hat|bar)\W*(\w)/, "$2$1")
      .replace("\u0302", "hat")
      .normalize("NFD")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]/gu, "");

  const words = (text) =>
    [...text.matchAll(WORD)].map(({ 0: word, index }) => ({
      key: plain(word),
      start: index,
      end: index + word.length,
    }));

  const joined = (text) => words(text).reduce((keys, { key }) => keys + key, "");

  // Where a term stands, whatever is between its parts: "R-hat", "r_hat" and "Rhat" are one term.
  const find = (term, text) => {
    const stem = stemmer.stemWord(term);
    return text.flatMap((first, i) => {
      if (first.key[0] !== term[0]) return [];
      let key = "";
      for (const word of text.slice(i, i + term.length)) {
        key += word.key;
        if (stemmer.stemWord(key) === stem) return [{ at: i, start: first.start, end: word.end }];
        if (!term.startsWith(key)) break;
      }
      return [];
    });
  };

  const search = (query) => {
    const typed = query.replace(/['’]s\b/g, "").split(/\s+/).map(joined).filter(Boolean);
    const telling = typed.filter((term) => !stopwords.includes(term));
    const required = telling.length ? telling : typed;
    const terms = typed.length > 1 ? [...required, typed.join("")] : required; // And as a phrase.
    const results = SECTIONS.map((section) => {
      const fields = Object.keys(WEIGHTS).map((name) => {
        const text = words(section[name]);
        return { name, text, hits: terms.map((term) => find(term, text)) };
      });
      return { section, fields, has: terms.map((_, t) => fields.some((f) => f.hits[t].length)) };
    });
    // As in BM25: a rare term counts for more, and repeats and long texts for less.
    const rarity = terms.map((_, t) =>
      Math.log(1 + results.length / (1 + results.filter(({ has }) => has[t]).length)),
    );
    for (const result of results) {
      result.score = 0;
      for (const { name, text, hits } of result.fields) {
        const damping = 0.5 + text.length / (name === "heading" ? 6 : 400);
        hits.forEach(({ length }, t) => {
          result.score += (WEIGHTS[name] * rarity[t] * length) / (length + damping);
        });
      }
      if (result.section.url.startsWith("lectures/")) result.score *= CHAPTER_WEIGHT;
    }
    return results
      .filter(({ has, score }) => score > 0 && required.every((_, t) => has[t]))
      .sort((one, other) => other.score - one.score);
  };

  const element = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };

  // Some words either side of the best hit, with every hit among them marked.
  const excerpt = ({ section, fields: [, prose, code] }) => {
    const { name, text, hits } = [prose, code].find((f) => f.hits.flat().length) ?? prose;
    const centre = hits.findLast((each) => each.length)?.[0].at ?? 0;
    const [from, to] = [text[centre - 12]?.start, text[centre + 24]?.end];
    const pieces = [from ? "… " : ""];
    let done = from ?? 0;
    for (const { start, end } of hits.flat().sort((a, b) => a.start - b.start || b.end - a.end)) {
      if (start < done || end > to) continue;
      pieces.push(section[name].slice(done, start));
      pieces.push(element("mark", {}, section[name].slice(start, end)));
      done = end;
    }
    pieces.push(section[name].slice(done, to), to ? " …" : "");
    return element("p", {}, element(name === "code" ? "code" : "span", {}, ...pieces));
  };

  const item = (result) => {
    const { url, heading, page } = result.section;
    const place = element("small", {}, heading === page ? "" : page);
    return element("li", {}, element("a", { href: url }, heading), place, excerpt(result));
  };

  // Sphinx's search page calls this with the query in its address.
  Search.performSearch = async (query) => {
    const results = search(query);
    const count = { 0: "No section matches", 1: "One section matches" }[results.length];
    const status = `${count ?? `${results.length} sections match`} “${query}”.`;
    const list = element("ul", { className: "search" }, ...results.map(item));
    await MathJax.startup.promise;
    document.getElementById("search-results").append(element("p", { role: "status" }, status), list);
    MathJax.typesetPromise([list]);
  };
}
