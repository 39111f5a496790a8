// Errors that say that a name is not there, read as names/missing.py reads them, from the same table.
"use strict";

const seriesText = (release) => `${Math.floor(release / 1e6)}.${Math.floor(release / 1e3) % 1e3}`;
const covers = (spans, series) => spans.some(({ first, last }) => first <= series && series <= last);

function spansOf(name, names) {
  const dot = name.lastIndexOf(".");
  const [owner, member] = [name.slice(0, Math.max(dot, 0)), name.slice(dot + 1)];
  return (Object.hasOwn(names.rows, owner) ? names.rows[owner] : [])
    .filter(([, , members]) => ` ${members} `.includes(` ${member} `))
    .map(([first, last]) => ({ first: releaseNumber(first), last: releaseNumber(last) }));
}

function spanOf(name, names) {
  const spans = spansOf(name, names);
  return spans.length ? { first: spans[0].first, last: spans.at(-1).last } : null;
}

function missingNames(text, rules) {
  return rules.names.wordings.flatMap(([kind, pattern]) =>
    everyMatch(pattern, text)
      .slice(0, rules.log.mostHits)
      .map((found) => {
        const isCall = kind === "keyword" || kind === "overload";
        const callee = text.slice(Math.max(0, found.index - 80), found.index).match(/[\w.]*$/)[0];
        const missing = { kind, owner: isCall ? callee : (found.groups.owner ?? ""), name: found.groups.name };
        return { wording: { kind: "raises", missing }, start: found.index, end: found.index + found[0].length };
      }),
  );
}

function historyOf(missing, context, release, names) {
  const isMeasured = ({ name, knownBy }) => spanOf(name, names) && spanOf(knownBy, names);
  const candidate = candidates(missing, context, names).find(isMeasured);
  if (!candidate) return null;
  const { name, knownBy, shown, since = 0 } = candidate;
  const [span, measured, spans] = [spanOf(name, names), spanOf(knownBy, names), spansOf(name, names)];
  const series = release && release - (release % 1e3);
  const inWords = (each) => spanInWords(each, name, names);
  const isInGap = series
    ? span.first < series && series < span.last && !covers(spans, series)
    : span.first === measured.first && span.last === measured.last && spans.length > 1;
  const measuredSpans = spansOf(knownBy, names);
  const hasOwnGap = spans.length > measuredSpans.length;
  const stretches = spans.map(inWords).join(" and ");
  if (isInGap) {
    const isGapMeasured = series ? covers(measuredSpans, series) : hasOwnGap;
    return isGapMeasured ? { case: names.removed, detail: `${shown} exists ${stretches}` } : null;
  }
  const isAdded = span.first > Math.max(measured.first, since) && (!series || series < span.first);
  const isRemoved = span.last < measured.last && (!series || series > span.last);
  if (!isAdded && !isRemoved) return null;
  let detail = `${shown} exists ${hasOwnGap ? stretches : inWords(span)}`;
  const module = spanOf(`${name}/`, names);
  if (module && (module.first < span.first || module.last > span.last)) {
    detail += `, but \`import ${name}\` finds it ${inWords(module)}`;
  }
  if (isRemoved) return { case: names.removed, detail, replacement: names.replacements[name] };
  return { case: names.newer, detail };
}

function spanInWords(span, name, names) {
  const start = name.split(/\W/)[0];
  const owner = names.packages.includes(start) ? start : "torch";
  const newest = spanOf(`${owner}/`, names) ?? span;
  const end = span.last < newest.last ? `to ${seriesText(span.last)}` : "on";
  return `from ${owner === "torch" ? owner : `the ${owner} of torch`} ${seriesText(span.first)} ${end}`;
}

// The names that the error may mean, likeliest first.
function candidates({ kind, owner, name }, context, names) {
  if (kind === "member") return members(owner === "Parameter" ? "Tensor" : owner, name, context, names);
  if (kind === "keyword") return keywords(owner, name, context, names);
  if (kind === "operator") {
    return [{ name: `torch.ops.aten.${name}`, knownBy: "torch.ops.aten.()", shown: `torch.ops.aten.${name}` }];
  }
  if (kind === "overload") {
    const differs = (each) => JSON.stringify(spanOf(each.name, names)) !== JSON.stringify(spanOf(each.knownBy, names));
    const given = [...name.matchAll(/(\w+)=(?!NoneType)/g)];
    return given.flatMap(([, keyword]) => keywords(owner, keyword, "torch", names)).filter(differs);
  }
  if (kind === "import" && !owner) {
    owner = everyMatch([`from${names.module}import[\\w,(]*${name}`, ""], context).at(-1)?.[1] ?? "";
  }
  const path = `${owner}.${name}`;
  const forms = { attribute: [path], import: [`${path}/`, path], module: [`${path}/`] }[kind];
  return forms.map((form) => ({ name: form, knownBy: `${owner}/`, shown: path }));
}

function members(cls, name, context, names) {
  if (cls === "Tensor" && regex(names.otherFrameworks).test(context)) return [];
  const mayBeInherited = name.split("_").length > 2 || context.includes("nn/modules/module.py");
  return (mayBeInherited ? [cls, "Module"] : [cls]).flatMap((owner) =>
    names.packages.map((each) => ({
      name: `${each}:${owner}.${name}`,
      knownBy: `${each}:${owner}.()`,
      shown: `${owner}.${name}`,
    })),
  );
}

function keywords(callee, keyword, context, names) {
  const [, cls = "", callable] = callee.match(/(?:(\w+)\.)?(\w+)$/) ?? [];
  if (!callable) return [];
  const aliases = new Map(names.aliases);
  const called = [...context.matchAll(/(\w+)\(/g)].map(([, name]) => aliases.get(name) ?? name).reverse();
  let meant = [callable, ...["Module", "Optimizer", "Tensor"].map((owner) => `${owner}.${callable}`)];
  if (callable === "init") {
    const builders = called.filter((name) => spanOf(`torchvision:${name}().weights`, names));
    const constructed = called.filter((name) => /^[A-Z]/.test(name) && name !== "Traceback").slice(0, 1);
    meant = [...(cls ? [cls] : constructed), ...builders];
    if (!cls && keyword.includes("_")) meant.push("DataLoader");
  } else if (cls) {
    meant = [`${cls}.${callable}`, ...(cls.startsWith("_") ? [callable] : [])];
  }
  const isTorchs = (name) =>
    regex(names.speaksOfTorch).test(context) || keyword.includes("_") || regex(names.tellingName).test(name);
  return meant.filter(isTorchs).flatMap((name) =>
    ["torch", "aten", ...names.packages.slice(1)].map((each) => ({
      name: `${each}:${name}().${keyword}`,
      knownBy: `${each}:${name}().()`,
      shown: `the keyword ${keyword} of ${name}()`,
      since: cls ? releaseNumber(names.firstWithClassName) : 0,
    })),
  );
}
