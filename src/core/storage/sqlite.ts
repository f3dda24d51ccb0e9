// A bundle of its own, since the command and the extension need it only to read a client's database.
export { default as initSqlJs } from 'sql.js';
