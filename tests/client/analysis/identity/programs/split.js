// Spends four fifths of its time in heavy, and the rest in light.
function heavy(value) {
  for (let index = 0; index < 4000000; index++) value = (Math.imul(value, 1664525) + (value >>> 7)) | 0;
  return value;
}

function light(value) {
  for (let index = 0; index < 1000000; index++) value = (Math.imul(value, 1664525) + (value >>> 7)) | 0;
  return value;
}

console.log(JSON.stringify([process.execArgv, process.env.NODE_OPTIONS]));
let value = 1;
for (const start = Date.now(); Date.now() - start < 2000;) value = light(heavy(value));
