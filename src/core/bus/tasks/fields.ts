// The limits of what is typed into a task. The editor's form checks them too, to show each error by its field.
import * as z from 'zod';

export const MAX_ITEMS = 50;

export const title = z.string().trim().min(1).max(200);
export const description = z.string().max(5000).optional();
export const itemText = z.string().trim().min(1).max(500);
export const note = z.string().max(2000).optional();
export const minutes = z.number().min(0).optional();
export const budget = z.number().min(0).optional().describe('USD');
