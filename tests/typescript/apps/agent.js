// usage: agent.js FRAMEWORK JSON. It gives `protect` no ledger, so the default one joins that of its folder.

const { converse } = await import(`../agents/${process.argv[2]}.js`);
console.log(JSON.stringify(await converse(JSON.parse(process.argv[3]))));
