// A bundle of its own, since the command and the extension need it only for OpenCode's database.
export { default as initSqlJs } from 'sql.js';
