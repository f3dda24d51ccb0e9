// A stand-in for GitHub's REST API on loopback, for the real `gh`. Its repositories are bare ones, so commits are real.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gitIn } from '../../support/npmProject.mjs';
import { writeIn } from '../../support/taskProject.mjs';
import { provideGh } from './provideTools.mjs';

const HOST = 'github.localhost';
/** Small, so that every list has several pages. */
const PAGE = 2;
const PERMISSIONS = { owner: 'admin', writer: 'write', reader: 'read' };

/** Gives the project the remote `origin`, with its main pushed, and puts `gh` on the sandbox's PATH. */
export async function serveGithub(box) {
  const git = gitIn(box);
  const bareOf = (owner) => join(box.root, `${owner}.git`);
  function addRemote(remote, owner) {
    git('init', '--bare', '-b', 'main', bareOf(owner));
    git('remote', 'add', remote, `http://${HOST}/${owner}/shop.git`);
    git('config', `url.${bareOf(owner)}.insteadOf`, `http://${HOST}/${owner}/shop.git`);
    return gitIn(box, bareOf(owner));
  }
  const origin = addRemote('origin', 'owner');
  git('push', '-u', 'origin', 'main');

  let serial = 100;
  const site = { issues: [], pulls: [], checks: {}, statuses: {}, intercept: () => undefined };
  const by = (login) => ({
    id: ++serial,
    user: { login, type: 'User' },
    author_association: login === 'reader' ? 'MEMBER' : 'NONE',
  });
  const headOf = (pull) => (pull.merged ? pull.last : gitIn(box, bareOf(pull.owner))('rev-parse', pull.branch).trim());
  const shown = (pull) => ({
    ...pull,
    head: { sha: headOf(pull) },
    html_url: `http://${HOST}/owner/shop/pull/${pull.number}`,
  });
  const pullOf = (number) => site.pulls.find((pull) => pull.number === Number(number));

  function answer(method, { pathname, searchParams: query }, body) {
    const paged = (all, key) => {
      const page = Number(query.get('page') ?? 1);
      const items = all.slice(PAGE * (page - 1), PAGE * page);
      return [
        200,
        key ? { state: 'pending', [key]: items } : items,
        all.length > PAGE * page ? { link: '<http://next>; rel="next"' } : {},
      ];
    };
    const routes = {
      'GET /repos/(\\w+)/shop': (owner) => [200, { full_name: `${owner}/shop`, default_branch: 'main' }],
      'GET /repos/owner/shop/collaborators/(\\w+)/permission': (login) => [
        200,
        { permission: PERMISSIONS[login] ?? 'none' },
      ],
      'GET /repos/owner/shop/issues': () =>
        paged(site.issues.filter(({ state, label }) => state === query.get('state') && label === query.get('labels'))),
      'GET /repos/owner/shop/issues/(\\d+)': (number) =>
        site.issues.flatMap((issue) => (issue.number === Number(number) ? [200, issue] : [])),
      'GET /repos/owner/shop/pulls': () =>
        paged(
          site.pulls
            .filter(({ state, owner, branch }) => state === 'open' && query.get('head') === `${owner}:${branch}`)
            .map(shown),
        ),
      'POST /repos/owner/shop/pulls': () => {
        const [branch, owner = 'owner'] = body.head.split(':').reverse();
        const lists = { comments: [], reviews: [], lines: [] };
        site.pulls.push({
          ...body,
          ...lists,
          number: ++serial,
          state: 'open',
          owner,
          branch,
          mergeable: null,
          merge_commit_sha: 'f'.repeat(40),
        });
        return [201, shown(site.pulls.at(-1))];
      },
      'GET /repos/owner/shop/pulls/(\\d+)': (number) => [200, shown(pullOf(number))],
      'PATCH /repos/owner/shop/pulls/(\\d+)': (number) => [200, shown(Object.assign(pullOf(number), body))],
      'GET /repos/owner/shop/issues/(\\d+)/comments': (number) => paged(pullOf(number).comments),
      'GET /repos/owner/shop/pulls/(\\d+)/comments': (number) => paged(pullOf(number).lines),
      'GET /repos/owner/shop/pulls/(\\d+)/reviews': (number) => paged(pullOf(number).reviews),
      'GET /repos/owner/shop/commits/(\\w+)/check-runs': (sha) => paged(site.checks[sha] ?? [], 'check_runs'),
      'GET /repos/owner/shop/commits/(\\w+)/status': (sha) => paged(site.statuses[sha] ?? [], 'statuses'),
      'GET /repos/owner/shop/actions/jobs/(\\d+)/logs': (id) => [
        302,
        '',
        { location: `http://logs.${HOST}/logs/${id}` },
      ],
      'GET /logs/(\\d+)': (id) => [
        200,
        Object.values(site.checks)
          .flat()
          .find((job) => job.id === Number(id)).log,
      ],
    };
    for (const [pattern, route] of Object.entries(routes)) {
      const found = new RegExp(`^${pattern}$`).exec(`${method} ${pathname}`);
      if (found) return route(...found.slice(1));
    }
    return [];
  }

  const server = createServer(async (request, response) => {
    const [url, sent] = [new URL(request.url), await text(request)];
    const isAllowed = request.headers.authorization ?? url.pathname.startsWith('/logs/');
    const [status = 404, body = { message: 'Not Found' }, headers] =
      (isAllowed ? site.intercept(request.method, url.pathname) : [401, { message: 'Requires authentication' }]) ??
      answer(request.method, url, sent && JSON.parse(sent));
    const isText = typeof body === 'string';
    response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...headers });
    response.end(isText ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  box.onClose(() => server.close());
  const proxy = `http://127.0.0.1:${server.address().port}`;
  Object.assign(box.env, {
    PATH: [provideGh(), box.env.PATH].join(delimiter),
    ...{ GH_HOST: HOST, GH_TOKEN: 'scripted', GH_CONFIG_DIR: join(box.home, 'gh'), GH_TELEMETRY: 'false' },
    ...{ HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: '127.0.0.1' },
  });

  /** Someone else's clone, with `branch` checked out. */
  function cloneOf(branch) {
    const folder = join(box.root, `clone${++serial}`);
    git('clone', '-b', branch, bareOf('owner'), folder);
    return { folder, git: gitIn(box, folder) };
  }

  return Object.assign(site, {
    origin,
    addRemote,
    headOf,
    by,
    addIssue(login, title, body, more) {
      const number = site.issues.length + 1;
      site.issues.push({
        ...by(login),
        number,
        title,
        body,
        state: 'open',
        html_url: `http://${HOST}/owner/shop/issues/${number}`,
        ...more,
      });
    },
    /** With no `conclusion` the job is running. */
    report(pull, name, conclusion = null, log = '') {
      const others = (site.checks[headOf(pull)] ?? []).filter((job) => job.name !== name);
      site.checks[headOf(pull)] = [...others, { id: ++serial, name, conclusion, log, app: { slug: 'github-actions' } }];
    },
    push(branch, files) {
      const clone = cloneOf(branch);
      writeIn(clone.folder, files);
      for (const step of [['add', '.'], ['commit', '-m', 'From someone else'], ['push']]) clone.git(...step);
      return clone.git('rev-parse', 'HEAD').trim();
    },
    squash(pull) {
      const { git: there } = cloneOf('main');
      const last = headOf(pull);
      for (const step of [
        ['merge', '--squash', last],
        ['commit', '-m', pull.title],
        ['push', 'origin', 'main', `:${pull.branch}`],
      ])
        there(...step);
      Object.assign(pull, { state: 'closed', merged: true, last, merge_commit_sha: there('rev-parse', 'HEAD').trim() });
    },
  });
}
