import { existsSync } from 'node:fs';
import { basename, isAbsolute } from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod';
import { memberName, roomName } from '../../core/bus/nameSchemas';
import { isLoopback, urlsOf } from '../../core/bus/roomHost/serverProcess';
import { DEFAULT_PORT } from '../../core/bus/rooms/memberships';
import type { HostForm, RoomsPage } from '../../webview/pages/rooms/contract';
import { adviceOf } from '../buttons';
import type { Commands, Editor } from '../editor';
import { invite, revoke, serverStatus, startServer, stopServer } from '../rooms/hosting';
import { suggestSeats, takeSeats } from '../rooms/hostSeats';
import { readInvitation, writeInvitation } from '../rooms/invitation';
import { folderToConnect, joinedRooms, joinRoom, leaveRoom } from '../rooms/membership';
import { confirm } from '../prompts';
import { ROOM_STATES } from '../views/inbox';
import { clicked, type Row } from '../views/liveView';
import { definePage } from './page';

const PORT_RULE = 'must be a number from 1 to 65535';
const pemFile = z
  .string()
  .trim()
  .refine((path) => path === '' || (isAbsolute(path) && existsSync(path)), 'must be the full path of a file');
const inviteForm = z.object({ room: roomName, name: memberName });
const seatsForm = inviteForm
  .extend({
    agent: z
      .string()
      .trim()
      .pipe(memberName.or(z.literal(''))),
  })
  .refine(({ name, agent }) => name !== agent, { path: ['agent'], error: 'must differ from your own' });
const hostForm = seatsForm
  .safeExtend({
    host: z.string(),
    port: z.coerce.number(PORT_RULE).int(PORT_RULE).min(1, PORT_RULE).max(65_535, PORT_RULE),
    certificate: pemFile,
    key: pemFile,
  })
  .refine(({ certificate, key }) => key || !certificate, { path: ['key'], error: 'is needed with a certificate' })
  .refine(({ certificate, key }) => certificate || !key, { path: ['certificate'], error: 'is needed with a key' });

const errorsIn = ({ issues }: z.ZodError) =>
  Object.fromEntries(issues.map(({ path, message }) => [String(path[0]), `This ${message}.`]));

const roomNameFor = (folder = '') =>
  (
    basename(folder)
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? []
  ).join('-');

async function load(editor: Editor): Promise<RoomsPage['model']> {
  const [joined, { listener, isRunning, tokens }] = await Promise.all([joinedRooms(editor), serverStatus(editor)]);
  const url = listener && urlsOf(listener).url;
  const own = joined.filter((member) => member.url === url);
  const hosted = own[0]?.projectId ?? tokens.at(-1)?.projectId ?? roomNameFor(editor.folders()[0]);
  const seats = own.filter(({ projectId }) => projectId === hosted);
  const form: HostForm = {
    ...suggestSeats(hosted, own, tokens),
    host: listener?.host ?? '127.0.0.1',
    port: String(listener?.port ?? DEFAULT_PORT),
    certificate: listener?.tls?.cert ?? '',
    key: listener?.tls?.key ?? '',
  };
  return {
    rooms: joined.map(
      ({ address, projectId, agentName, isPersons, state, folder, problem, actions = [], url: server }) => ({
        address,
        room: projectId,
        facts: [
          ROOM_STATES[state] ?? 'connected',
          `as ${agentName}`,
          `for ${isPersons ? 'you' : basename(folder)}`,
          server,
        ].join(' · '),
        problem: problem ? adviceOf(problem, ...actions) : undefined,
      }),
    ),
    hosting: {
      url: isRunning ? url : undefined,
      isExposed: !isLoopback(form.host) && !form.certificate,
      absent: seats.some(({ isPersons }) => isPersons) ? (seats.length > 1 ? undefined : 'agents') : 'person',
      form,
      invited: tokens.map(({ id, projectId: room, agentName: name, createdAt }) => ({ id, room, name, createdAt })),
    },
  };
}

export const roomsPage = definePage<RoomsPage>({
  name: 'rooms',
  title: () => 'Rooms',
  topics: ['agents'],
  draftKey: () => 'hosting',
  load,

  actions: {
    async join({ editor }, { text, isPersons }) {
      const invitation = readInvitation(text);
      return joinRoom(editor, await folderToConnect(editor), invitation, isPersons);
    },
    leave: ({ editor }, address) => leaveRoom(editor, address),

    async host({ editor, refresh }, form) {
      const { data, error } = hostForm.safeParse(form);
      if (error) return errorsIn(error);
      const { host, port, certificate: cert, key } = data;
      const folder = await folderToConnect(editor);
      const { wsPort } = (await serverStatus(editor)).listener ?? {};
      const listener = { host, port, wsPort, tls: cert ? { cert, key } : undefined };
      await startServer(editor, listener);
      await takeSeats(editor, folder, urlsOf(listener).url, data).finally(refresh);
      return undefined;
    },
    async takeSeats({ editor, model, refresh }, form) {
      const { data, error } = seatsForm.safeParse(form);
      if (error) return errorsIn(error);
      await takeSeats(editor, await folderToConnect(editor), model?.hosting.url ?? '', data).finally(refresh);
      return undefined;
    },
    async stop({ editor, refresh }) {
      await confirm('Stop the room server? Its rooms are kept, and mail waits until it runs again.', 'Stop');
      await stopServer(editor);
      await refresh();
    },

    async invite({ editor, refresh }, form) {
      const { data, error } = inviteForm.safeParse(form);
      if (error) return { errors: errorsIn(error) };
      const invitation = writeInvitation(await invite(editor, data.room, data.name));
      await refresh();
      return { invitation };
    },
    copy: (_, text) => vscode.env.clipboard.writeText(text),
    async revoke({ editor, model, refresh }, id) {
      const invited = model?.hosting.invited.find((each) => each.id === id);
      if (!invited) return;
      // Any other invitation in that name would let them stay.
      const { tokens } = await serverStatus(editor);
      const all = tokens.filter(({ projectId, agentName }) => projectId === invited.room && agentName === invited.name);
      const which = all.length > 1 ? `all ${all.length} invitations` : 'the invitation';
      await confirm(`Revoke ${which} of ${invited.name} to ${invited.room}? It cuts them off at once.`, 'Revoke');
      for (const token of all) await revoke(editor, token.id);
      await refresh();
    },
  },
});

export const roomCommands: Commands = {
  showRooms: (editor) => roomsPage.open(editor, {}),
  hostRoom: (editor) => roomsPage.open(editor, { focus: 'host' }),
  inviteToRoom: (editor) => roomsPage.open(editor, { focus: 'invite' }),
  joinRoom: (editor) => roomsPage.open(editor, { focus: 'join' }),
  leaveRoom: (editor, row?: Row) => leaveRoom(editor, clicked(row)?.target),
};
