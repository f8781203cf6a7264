/** What the demo prints as it starts: a line to paste, or a link, for each thing that the page can show. */
export function welcome(url: string, folder: string) {
  const curl = (saga: string, input: object) =>
    `curl ${url}/executions -H 'content-type: application/json' -d '${JSON.stringify({ saga, input })}'`;
  return `Operations page: ${url}/
Data: ${folder}

Provision a database with three replicas, and watch its tree:
  ${curl('provision', { name: 'orders', replicas: 3 })}
Upgrade it. It waits at ${url}/#/?status=waitingForSignal for the signal {"by":"me"}, and reminds you each minute:
  ${curl('upgrade', { name: 'orders', version: 2 })}
Let a webhook race a slow poll. Send the signal ready/webhook from its page, or wait a minute:
  ${curl('provision', { name: 'reports', slow: { 'ready/polled': 60 } })}
Remove a database, or cancel in its grace period:
  ${curl('deprovision', { name: 'orders' })}
See a rollback, after one of 200 replicas has failed:
  ${curl('provision', { name: 'billing', replicas: 200, fail: 'replicas/4/register' })}
Get one stuck, then resume or discard it. Paste this twice, and the second says what it waits for:
  ${curl('provision', { name: 'search', fail: 'register', failCompensation: 'proxy' })}
Make one slow, then cancel it. Or kill -9 ${process.pid}, start the demo again, and read its history:
  ${curl('provision', { name: 'events', slow: { backup: 30 } })}
Submit more than the limit at ${url}/#/limits lets start:
  for n in 1 2 3 4 5 6; do ${curl('provision', { name: 'shop-N', slow: { backup: 30 } }).replace('-N', `-'$n'`)}; done
A schedule takes stock every five minutes: ${url}/#/schedules
The search box finds an id, or a database's name.
`;
}
