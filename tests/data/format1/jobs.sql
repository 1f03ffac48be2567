BEGIN TRANSACTION;
CREATE TABLE amendments (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, text TEXT NOT NULL);
INSERT INTO "amendments" VALUES('g177bpnd','be brief');
CREATE TABLE configs (hash TEXT PRIMARY KEY, source TEXT NOT NULL);
INSERT INTO "configs" VALUES('8985f6202baa0c2c053c0c02709feea48be73fad8583ca26a3e56eb3c70cb328','{"listen": "127.0.0.1:0", "state_dir": "@FOLDER@/state", "roots": ["@FOLDER@/work"], "backends": {"local": {"url": "@MODEL@"}}, "limits": {"retry_milliseconds": 5, "idle_exit_seconds": 1}}');
CREATE TABLE jobs ( id TEXT PRIMARY KEY, created INTEGER NOT NULL, updated INTEGER NOT NULL, state TEXT NOT NULL, fingerprint TEXT NOT NULL, config TEXT NOT NULL REFERENCES configs, caller TEXT NOT NULL, terms TEXT NOT NULL, work TEXT NOT NULL, priority INTEGER NOT NULL DEFAULT 0, paused INTEGER NOT NULL DEFAULT 0, delivered INTEGER NOT NULL DEFAULT 0);
INSERT INTO "jobs" VALUES('m2c3bdty',1798870546,1798870546,'done','1e747a12b6137c54dd043230fa96b2c6737266bcb313bbb03b66be4f777ac5da','8985f6202baa0c2c053c0c02709feea48be73fad8583ca26a3e56eb3c70cb328','{"endpoint":"default","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"terminal":false}','{"task":"change a.txt","slave_type":"coder","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","files":["a.txt"],"check":"grep -q new a.txt","stop_on_pass":false,"background":false,"confirm":false,"context_tokens":0}','{"agent":{"step":2,"task":"change a.txt","tools":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"offered":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":true,"seen":"{\"sights\":[{\"path\":\"@FOLDER@/work/a.txt\",\"hash\":\"389cc6b7ae5a659383eab5dfc253764eccf84732\",\"from\":0,\"to\":0,\"whole\":true,\"unread\":false}]}","token_factor":0.0,"learnt_context":0,"rounds":2,"calls":1,"tokens":11,"seconds":0.19930100000000001,"round_seconds":0.0010139999999999999,"answer":"Changed it.","false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"rounds":["b8aa9e7d0492d5fe"],"counts":{"edit":1},"pushed_back":false,"hurried":false},"round":{"digest":"81bccaa26e6e2187dbd5ee4b718d9b596a69358f492bfee67dc296144ae51b85","disk":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","ran":true,"waited":false}},"check":{"before":2,"latest":1,"tried_before":true,"was_failing":true,"disk":"@DISK@","first_failure":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","repairs":0},"changes":[{"path":"@FOLDER@/work/a.txt","old_hash":"01d09d19c2139a46aebfb577780d123d7396e97201bc7ead210a2ebff8239dee","new_hash":"7aa7a5359173d05b63cfd682e3c38487f3cb4f7f1d60659fe59fab1505977d4c","mode":420,"call":0,"intended":false,"by_command":false,"undone":false}],"model":"scripted","amendments":0,"undone":false,"restart":false,"afresh":false}',0,0,1);
INSERT INTO "jobs" VALUES('4apnkv93',1798870546,1798870546,'failed','cf1961a08ae02e6e9aef78d18e2e9d9d27444c523036482d1df6f76141ddcf9d','8985f6202baa0c2c053c0c02709feea48be73fad8583ca26a3e56eb3c70cb328','{"endpoint":"default","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"terminal":false}','{"task":"fail","slave_type":"coder","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","stop_on_pass":false,"background":false,"confirm":false,"context_tokens":0}','{"agent":{"step":0,"task":"fail","tools":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"offered":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":false,"token_factor":0.0,"learnt_context":0,"rounds":0,"calls":0,"tokens":0,"seconds":0.037317000000000003,"round_seconds":0.0,"false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"pushed_back":false,"hurried":false},"round":{"ran":false,"waited":false}},"check":{"before":0,"latest":0,"tried_before":false,"was_failing":false,"repairs":0},"changes":[],"reason":"backend","detail":"@MODEL@ refused the request (HTTP 400: broken); check the server''s options and the slave''s settings","amendments":0,"undone":false,"restart":false,"afresh":false}',0,0,1);
INSERT INTO "jobs" VALUES('g177bpnd',1798870546,1798870546,'running','cfae0e14a2f8977e4d74ade45c1fb57ef7573d5db67a805111fdc374c717c240','8985f6202baa0c2c053c0c02709feea48be73fad8583ca26a3e56eb3c70cb328','{"endpoint":"default","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"terminal":false}','{"task":"look around","slave_type":"coder","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","stop_on_pass":false,"background":true,"confirm":false,"context_tokens":0}','{"agent":{"step":0,"task":"look around","tools":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"offered":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":false,"seen":"{\"sights\":[]}","token_factor":0.0,"learnt_context":0,"rounds":1,"calls":1,"tokens":2,"seconds":0.225213,"round_seconds":0.000794,"false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":1,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"rounds":["88704a110c2708af"],"counts":{"ls":1},"pushed_back":false,"hurried":false},"round":{"digest":"37809b0d54f554c4eaa42defff9f2e97e85fd4aa61b598dac755a930239ba74c","disk":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","ran":true,"waited":false}},"check":{"before":0,"latest":0,"tried_before":false,"was_failing":false,"repairs":0},"changes":[],"model":"scripted","amendments":0,"undone":false,"restart":false,"afresh":false}',0,1,0);
CREATE TABLE log (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, text TEXT NOT NULL);
INSERT INTO "log" VALUES('m2c3bdty','check: failed in 0.0s
(exit status 1)
');
INSERT INTO "log" VALUES('m2c3bdty','round 1: calls, 9 tokens, 0s
');
INSERT INTO "log" VALUES('m2c3bdty','  call: edit {"path":"a.txt","old":"old","new":"new"}
  result: edited a.txt at line 1
');
INSERT INTO "log" VALUES('m2c3bdty','round 2: text, 2 tokens, 0s
  says: Changed it.
');
INSERT INTO "log" VALUES('m2c3bdty','check: passed in 0.0s
');
INSERT INTO "log" VALUES('4apnkv93','server: @MODEL@ refused the request (HTTP 400: broken); check the server''s options and the slave''s settings
');
INSERT INTO "log" VALUES('g177bpnd','round 1: calls, 2 tokens, 0s
');
INSERT INTO "log" VALUES('g177bpnd','  call: ls {}
  result: a.txt
');
CREATE TABLE messages (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, position INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (job, position));
INSERT INTO "messages" VALUES('m2c3bdty',0,'{"role":"system","content":"Do the user''s task with the tools. Act by calling a tool; do not describe what you would do, and never make up a result. Change only what the task asks for. When the task is done, or needs no tool, reply briefly and exactly as it asks.","calls":[]}');
INSERT INTO "messages" VALUES('m2c3bdty',1,'{"role":"user","content":"a.txt:\n```\nold\n```\n\nchange a.txt\n\n`grep -q new a.txt` must pass afterwards, and is run for you. Now it fails:\n(exit status 1)","calls":[]}');
INSERT INTO "messages" VALUES('m2c3bdty',2,'{"role":"assistant","calls":[{"id":"call_0","name":"edit","arguments":"{\"path\":\"a.txt\",\"old\":\"old\",\"new\":\"new\"}"}]}');
INSERT INTO "messages" VALUES('m2c3bdty',3,'{"role":"tool","content":"edited a.txt at line 1","calls":[],"call_id":"call_0"}');
INSERT INTO "messages" VALUES('m2c3bdty',4,'{"role":"assistant","content":"Changed it.","calls":[]}');
INSERT INTO "messages" VALUES('4apnkv93',0,'{"role":"system","content":"Do the user''s task with the tools. Act by calling a tool; do not describe what you would do, and never make up a result. Change only what the task asks for. When the task is done, or needs no tool, reply briefly and exactly as it asks.","calls":[]}');
INSERT INTO "messages" VALUES('4apnkv93',1,'{"role":"user","content":"fail","calls":[]}');
INSERT INTO "messages" VALUES('g177bpnd',0,'{"role":"system","content":"Do the user''s task with the tools. Act by calling a tool; do not describe what you would do, and never make up a result. Change only what the task asks for. When the task is done, or needs no tool, reply briefly and exactly as it asks.","calls":[]}');
INSERT INTO "messages" VALUES('g177bpnd',1,'{"role":"user","content":"look around","calls":[]}');
INSERT INTO "messages" VALUES('g177bpnd',2,'{"role":"assistant","calls":[{"id":"call_0","name":"ls","arguments":"{}"}]}');
INSERT INTO "messages" VALUES('g177bpnd',3,'{"role":"tool","content":"a.txt\n","calls":[],"call_id":"call_0"}');
CREATE TABLE profiles (url TEXT NOT NULL, model TEXT NOT NULL, used INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (url, model));
INSERT INTO "profiles" VALUES('@MODEL@','scripted',1798870546381521,'{"prompt_rate":0.0,"generation_rate":0.0,"bytes_per_token":0.0,"max_tools":0,"lapses":0,"typical_tokens":11}');
CREATE TABLE sweeps (time INTEGER NOT NULL);
INSERT INTO "sweeps" VALUES(1798870546);
CREATE INDEX jobs_by_fingerprint ON jobs (fingerprint);
CREATE INDEX jobs_by_state ON jobs (state);
CREATE INDEX amendments_by_job ON amendments (job);
CREATE INDEX log_by_job ON log (job);
COMMIT;
PRAGMA user_version = 1;
