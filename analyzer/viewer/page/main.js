document.title = JSON.parse(document.getElementById("run").textContent).title;
