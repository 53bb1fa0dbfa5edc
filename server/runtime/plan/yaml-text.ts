import { type Document, Scalar, visit, type YAMLMap, type YAMLSeq } from 'yaml';

/** The text of a pipeline file or of a part of one, which loads as the same values. */
export function yamlOf(document: Document, isOnOneLine: (node: YAMLMap | YAMLSeq, depth: number) => boolean): string {
  visit(document, {
    Collection(_key, node, parents) {
      node.flow = isOnOneLine(node, parents.length);
    },
    Scalar(_key, node) {
      // A plain << as a key would merge maps.
      if (typeof node.value === 'string' && /\$\{|^<<$/.test(node.value)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  // Loading the file would put the server's environment in place of a variable, where the page could then read it.
  // YAML's own escape leaves nothing that looks like one, whatever quotes or brackets follow.
  return document.toString({ lineWidth: 0 }).replaceAll('${', '\\x24{');
}
