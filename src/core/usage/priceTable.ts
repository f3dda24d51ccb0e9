// A bundle of its own, since the table is large and most processes never need it.
export { calcPrice, findProvider } from '@pydantic/genai-prices';
