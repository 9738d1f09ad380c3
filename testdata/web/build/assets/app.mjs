document.body.textContent = await (await fetch("/api/hello")).text();
