export interface Language {
  grammar: string;
  /** Node types with code in them. Of what lies inside one, only further functions and containers are listed. */
  functions: string[];
  containers: string[];
  /** Definitions that are listed only outside functions. */
  others: string[];
  /** The type of a call, where tests are written as calls with a title. */
  call?: string;
}

const words = (text: string) => text.split(' ').filter(Boolean);
const language = (grammar: string, functions: string, containers: string, others = '', call?: string): Language => ({
  grammar,
  functions: words(functions),
  containers: words(containers),
  others: words(others),
  call,
});

const JS_FUNCTIONS = 'function_declaration generator_function_declaration method_definition';
const JS_BINDINGS = 'variable_declarator assignment_expression pair';
const typescript = (grammar: string) =>
  language(
    grammar,
    `${JS_FUNCTIONS} function_signature method_signature abstract_method_signature`,
    'class_declaration abstract_class_declaration interface_declaration internal_module module',
    `${JS_BINDINGS} public_field_definition type_alias_declaration enum_declaration`,
    'call_expression',
  );

const BY_EXTENSIONS: Record<string, Language> = {
  'ts mts cts': typescript('typescript'),
  tsx: typescript('tsx'),
  'js mjs cjs jsx': language(
    'javascript',
    JS_FUNCTIONS,
    'class_declaration',
    `${JS_BINDINGS} field_definition`,
    'call_expression',
  ),
  'py pyi': language('python', 'function_definition', 'class_definition', 'assignment'),
  go: language(
    'go',
    'function_declaration method_declaration method_elem',
    'type_spec',
    'type_alias const_spec var_spec',
    'call_expression',
  ),
  rs: language(
    'rust',
    'function_item function_signature_item',
    'impl_item trait_item mod_item',
    'struct_item enum_item union_item type_item const_item static_item macro_definition',
  ),
  java: language(
    'java',
    'method_declaration constructor_declaration compact_constructor_declaration',
    'class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration',
  ),
  'c h cc cpp cxx hh hpp hxx': language(
    'cpp',
    'function_definition',
    'class_specifier struct_specifier union_specifier namespace_definition',
    'enum_specifier type_definition alias_declaration preproc_function_def declaration field_declaration',
  ),
  cs: language(
    'c-sharp',
    'method_declaration constructor_declaration destructor_declaration operator_declaration local_function_statement',
    'namespace_declaration class_declaration struct_declaration interface_declaration record_declaration',
    'enum_declaration delegate_declaration property_declaration',
  ),
  'rb rake gemspec': language('ruby', 'method singleton_method', 'class module', '', 'call'),
  'php phtml': language(
    'php',
    'function_definition method_declaration',
    'class_declaration interface_declaration trait_declaration enum_declaration',
    '',
    'function_call_expression',
  ),
};

export const languageOf = (extension: string): Language | undefined =>
  Object.entries(BY_EXTENSIONS).find(([extensions]) => words(extensions).includes(extension))?.[1];
