// Prints the path, name, first line and last line of each named function and class that TypeScript finds.
const fs = require("node:fs");
const ts = require("typescript");

const isFunctionValue = (node) => node && (ts.isArrowFunction(node) || ts.isFunctionExpression(node));

function getName(node) {
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.EqualsToken) {
    if (!isFunctionValue(node.right) || ts.isElementAccessExpression(node.left)) return undefined;
    return node.left.getText().replace(/^(this|(module\.)?exports)\./, "").replace(".prototype.", ".");
  }
  if (ts.isConstructorDeclaration(node)) return "constructor";
  if (ts.isExportAssignment(node) && isFunctionValue(node.expression)) return "default";
  const isNamedByParent = isFunctionValue(node) && [node.parent.initializer, node.parent.right].includes(node);
  const isType = ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node) || ts.isEnumDeclaration(node);
  if (isType || isFunctionValue(node.initializer) || (ts.isFunctionLike(node) && node.body && !isNamedByParent)) {
    return node.name?.text ?? (ts.isFunctionDeclaration(node) ? "default" : undefined);
  }
}

for (const path of process.argv.slice(2)) {
  const file = ts.createSourceFile(path, fs.readFileSync(path, "utf8"), ts.ScriptTarget.Latest, true);
  const getLine = (offset) => file.getLineAndCharacterOfPosition(offset).line + 1;
  (function visitNode(node, scope) {
    const name = getName(node);
    if (name) console.log([path, scope + name, getLine(node.getStart()), getLine(node.end)].join("\t"));
    const isObject = ts.isVariableDeclaration(node) && node.initializer && ts.isObjectLiteralExpression(node.initializer);
    const scopeName = isObject ? node.name.text : name;
    ts.forEachChild(node, (child) => visitNode(child, scopeName ? `${scope}${scopeName}.` : scope));
  })(file, "");
}
