// The braces of a redirect, a relay or a protocol: one option to a line.
export function block(lexer, option) {
  lexer.expect('{');
  lexer.skipNewlines();
  do {
    option();
    if (!lexer.at('}')) lexer.expect('\n');
    lexer.skipNewlines();
  } while (!lexer.accept('}'));
}
