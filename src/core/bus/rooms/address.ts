// In a room every name ends in `@room` and every id starts with `room:`. Whatever has neither is of this machine alone.

export const ROOM_NAME = /^[a-z0-9][a-z0-9-]{0,62}$/;
export const MEMBER_NAME = /^[a-z0-9][a-z0-9._-]{0,63}$/;

export const addressIn = (room: string, name: string): string => `${name}@${room}`;

export const roomOfAddress = (address: string | undefined): string | undefined => /@(.+)$/.exec(address ?? '')?.[1];

export const withoutRoom = (address: string): string => address.replace(/@.*/, '');

export const roomOfId = (id: string | undefined): string | undefined => /^([a-z0-9-]+):[mtp]\d+$/.exec(id ?? '')?.[1];

/** A name as a room stores it: `*@room` is everyone there, and `@room` nobody. */
export const storedName = (room: string | undefined, name: string | undefined): string | undefined =>
  room !== undefined && (name === `*@${room}` || name === `@${room}`) ? withoutRoom(name) : name;
