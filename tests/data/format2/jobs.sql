BEGIN TRANSACTION;
CREATE TABLE amendments (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, text TEXT NOT NULL);
CREATE TABLE configs (hash TEXT PRIMARY KEY, source TEXT NOT NULL);
INSERT INTO "configs" VALUES('de980b02d35066471cea2ce5b472e2523fd9e64cffe5ceb597bd5ab857252b2f','{"listen": "127.0.0.1:0", "state_dir": "@FOLDER@/state", "roots": ["@FOLDER@/work"], "backends": {"local": {"url": "@MODEL@"}}, "limits": {"retry_milliseconds": 5, "idle_exit_seconds": 1}, "endpoints": {"asking": {"approve": true, "tools": ["*"]}}}');
CREATE TABLE handovers (project TEXT NOT NULL, user TEXT NOT NULL, sender TEXT NOT NULL, note TEXT NOT NULL, PRIMARY KEY (project, user));
CREATE TABLE jobs ( id TEXT PRIMARY KEY, created INTEGER NOT NULL, updated INTEGER NOT NULL, state TEXT NOT NULL, fingerprint TEXT NOT NULL, config TEXT NOT NULL REFERENCES configs, caller TEXT NOT NULL, terms TEXT NOT NULL, work TEXT NOT NULL, priority INTEGER NOT NULL DEFAULT 0, paused INTEGER NOT NULL DEFAULT 0, delivered INTEGER NOT NULL DEFAULT 0, inherited INTEGER NOT NULL DEFAULT 0);
INSERT INTO "jobs" VALUES('fk4j004k',1798890235,1798890235,'done','70f7c05f299640fe33972e03305d052c62baef52760df255df128ff0c773ade3','de980b02d35066471cea2ce5b472e2523fd9e64cffe5ceb597bd5ab857252b2f','{"user":"owner","endpoint":"default","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"host":false,"approve":false,"proven":false,"terminal":false}','{"task":"number the lines","slave_type":"coder","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","check":"grep -q I a.txt","stop_on_pass":false,"background":false,"confirm":false,"context_tokens":0}','{"agent":{"step":2,"task":"number the lines","tools":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"offered":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":true,"seen":"{\"sights\":[{\"path\":\"@FOLDER@/work/a.txt\",\"hash\":\"241a4f4f6b5f6e851b8ee4da4b2987818af03995\",\"from\":0,\"to\":0,\"whole\":false,\"unread\":false},{\"path\":\"@FOLDER@/work/new/deep/b.txt\",\"hash\":\"89e6c98d92887913cadf06b2adb97f26cde4849b\",\"from\":0,\"to\":0,\"whole\":true,\"unread\":false}]}","token_factor":0.0,"learnt_context":0,"rounds":5,"calls":4,"tokens":38,"seconds":0.21215000000000001,"round_seconds":0.0035130000000000001,"answer":"Changed them.","false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"rounds":["8c25ca198ff667c3","5eb718a0a6ec2731","04afcacb9c6515df","f55933ec27e315fe"],"counts":{"write":1,"edit":3},"pushed_back":false,"hurried":false},"round":{"digest":"68f86660089f95dff14609a5d370d36db617fba83c2f32e3903088758aa64990","disk":"fec2fe7d536b2e91169b263699c9493ba46bed96de749e6633a6a0c032c949bc","ran":true,"waited":false,"commanded":false}},"shell":{"count":0,"untracked":0,"call":0,"reverts":[],"output_bytes":0,"brief":false},"check":{"before":2,"latest":1,"tried_before":true,"was_failing":true,"disk":"@DISK a.txt new/deep/b.txt@","first_failure":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","repairs":0},"changes":[{"path":"@FOLDER@/work/a.txt","old_hash":"b6285c57e8797db5d4c51c80d6f11938afda9b11c6a003549709189e9b4b92a2","new_hash":"f74b2050e790fe840ea4a7ea07f7e474327035c8c84a030f37cdae4ebb68d103","mode":488,"call":0,"intended":false,"by_command":false,"undone":false},{"path":"@FOLDER@/work/a.txt","old_hash":"f74b2050e790fe840ea4a7ea07f7e474327035c8c84a030f37cdae4ebb68d103","new_hash":"d3dda5cebc3fa4e564f1756ae4f9261ee07542a52254dc828fecfcb5f0e43e27","mode":488,"call":1,"intended":false,"by_command":false,"undone":false},{"path":"@FOLDER@/work/a.txt","old_hash":"d3dda5cebc3fa4e564f1756ae4f9261ee07542a52254dc828fecfcb5f0e43e27","new_hash":"1e5f77b19eb3137b758923d24ca774f01bdd5b11d26681467580bf25ce9810b4","mode":488,"call":2,"intended":false,"by_command":false,"undone":false},{"path":"@FOLDER@/work/new/deep/b.txt","new_hash":"0263829989b6fd954f72baaf2fc64bc2e2f01d692d4de72986ea808f6e99813f","mode":0,"made_folder":"@FOLDER@/work/new","call":3,"intended":false,"by_command":false,"undone":false}],"model":"scripted","amendments":0,"questions":0,"undone":false,"details_swept":false,"restart":false,"afresh":false}',0,0,1,0);
INSERT INTO "jobs" VALUES('3rcvxwpy',1798890235,1798890235,'done','d6310b189289aa5cdaf2d71280b9ad7cc37aa498acab7075788cae37c051598a','de980b02d35066471cea2ce5b472e2523fd9e64cffe5ceb597bd5ab857252b2f','{"user":"owner","endpoint":"default","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"host":false,"approve":false,"proven":false,"terminal":false}','{"task":"arm it","slave_type":"coder","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","check":"test ! -e armed || { rm -r data; echo junk > spoilt; }","stop_on_pass":false,"background":false,"confirm":false,"context_tokens":0}','{"agent":{"step":2,"task":"arm it","tools":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"offered":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":true,"seen":"{\"sights\":[{\"path\":\"@FOLDER@/work/armed\",\"hash\":\"6fcf9dfbd479ed82697fee719b9f8c610a11ff2a\",\"from\":0,\"to\":0,\"whole\":true,\"unread\":false}]}","token_factor":0.0,"learnt_context":0,"rounds":2,"calls":1,"tokens":9,"seconds":0.17829200000000001,"round_seconds":0.005058,"answer":"Armed.","false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"rounds":["3847ef77c927d003"],"counts":{"write":1},"pushed_back":false,"hurried":false},"round":{"digest":"bcf29fb35997fc2dd939e0917dbed5fbb43f94192a57213034b335c4384fe881","disk":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","ran":true,"waited":false,"commanded":false}},"shell":{"count":0,"untracked":0,"call":0,"reverts":[],"output_bytes":0,"brief":false},"check":{"before":1,"latest":1,"tried_before":true,"was_failing":false,"disk":"@DISK armed@","repairs":0},"changes":[{"path":"@FOLDER@/work/armed","new_hash":"73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac","mode":0,"call":0,"intended":false,"by_command":false,"undone":false},{"path":"@FOLDER@/work/data/gone","old_hash":"a37214679d4cdc0b4724e05883a60eb979d19dd3a394438f17ef85846fadcee0","mode":448,"call":1,"intended":false,"by_command":true,"undone":false},{"path":"@FOLDER@/work/spoilt","old_hash":"8ecc5f94c57b05d6c5e0ee316bee4875427e1845bbeef3ead59df29c72aab36e","new_hash":"edff58f2a441868dc58c35d06f2b1c86e12e12bedfaa793a49c227672f77566e","mode":420,"call":1,"intended":false,"by_command":true,"undone":false}],"model":"scripted","amendments":0,"questions":0,"undone":false,"details_swept":false,"restart":false,"afresh":false}',0,0,1,0);
INSERT INTO "jobs" VALUES('ejrwp7qa',1798890235,1798890235,'failed','3916a72d4183923ddc103d028af6cbbee6e71dc2ee52123e9dd570c10cad2eed','de980b02d35066471cea2ce5b472e2523fd9e64cffe5ceb597bd5ab857252b2f','{"user":"owner","endpoint":"default","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"host":false,"approve":false,"proven":false,"terminal":false}','{"task":"give up halfway","slave_type":"coder","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","stop_on_pass":false,"background":false,"confirm":false,"context_tokens":0}','{"agent":{"step":0,"task":"give up halfway","tools":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"offered":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":true,"seen":"{\"sights\":[{\"path\":\"@FOLDER@/work/half\",\"hash\":\"389cc6b7ae5a659383eab5dfc253764eccf84732\",\"from\":0,\"to\":0,\"whole\":false,\"unread\":false}]}","token_factor":0.0,"learnt_context":0,"rounds":1,"calls":1,"tokens":9,"seconds":0.057935,"round_seconds":0.00058399999999999999,"false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"rounds":["43dd13df8fc67952"],"counts":{"edit":1},"pushed_back":false,"hurried":false},"round":{"digest":"ff6c35dec2400bb5c01c047eae217ebe043f611044d3d6fef2aa22e9203a775a","disk":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","ran":true,"waited":false,"commanded":false}},"shell":{"count":0,"untracked":0,"call":0,"reverts":[],"output_bytes":0,"brief":false},"check":{"before":0,"latest":0,"tried_before":false,"was_failing":false,"repairs":0},"changes":[{"path":"@FOLDER@/work/half","old_hash":"01d09d19c2139a46aebfb577780d123d7396e97201bc7ead210a2ebff8239dee","new_hash":"7aa7a5359173d05b63cfd682e3c38487f3cb4f7f1d60659fe59fab1505977d4c","mode":420,"call":0,"intended":false,"by_command":false,"undone":false}],"model":"scripted","reason":"backend","detail":"@MODEL@ refused the request (HTTP 400: the script ran out); check the server''s options and the slave''s settings","amendments":0,"questions":0,"undone":false,"details_swept":false,"restart":false,"afresh":false}',0,0,1,0);
INSERT INTO "jobs" VALUES('dhpg72mb',1798890235,1798890236,'running','6148240b92ec2781af17ab57a8781717b2d84e2a70ca8d0336ede3d7c4f926b8','de980b02d35066471cea2ce5b472e2523fd9e64cffe5ceb597bd5ab857252b2f','{"user":"owner","endpoint":"default","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"host":false,"approve":false,"proven":false,"terminal":false}','{"task":"extend the list","slave_type":"coder","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","stop_on_pass":false,"background":true,"confirm":false,"context_tokens":0}','{"agent":{"step":0,"task":"extend the list","tools":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"offered":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":true,"seen":"{\"sights\":[{\"path\":\"@FOLDER@/work/list\",\"hash\":\"5c2e2ea36d2f136e363ca7e6e42b6f9e901b1e31\",\"from\":0,\"to\":0,\"whole\":false,\"unread\":false}]}","token_factor":0.0,"learnt_context":0,"rounds":1,"calls":1,"tokens":10,"seconds":0.089432999999999999,"round_seconds":0.0051110000000000001,"false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"rounds":["ffc65f76e41006d1"],"counts":{"edit":1},"pushed_back":false,"hurried":false},"round":{"digest":"2808c6d0a7defd0806290d2c296aaa48b55f250a835c11e633d7e862728d659d","disk":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","ran":true,"waited":false,"commanded":false}},"shell":{"count":0,"untracked":0,"call":0,"reverts":[],"output_bytes":0,"brief":false},"check":{"before":0,"latest":0,"tried_before":false,"was_failing":false,"repairs":0},"changes":[{"path":"@FOLDER@/work/list","old_hash":"8d109c0c834724e126dfb29b8c45f209940a320f55491ffcdff2b9566b1686af","new_hash":"612f2897b823ee772abe6f30208554d340b0bd79e7926c8df493ad44f8781289","mode":420,"call":0,"intended":false,"by_command":false,"undone":false}],"model":"scripted","amendments":0,"questions":0,"undone":false,"details_swept":false,"restart":false,"afresh":false}',0,0,0,0);
INSERT INTO "jobs" VALUES('gy3djsww',1798890236,1798890236,'running','c6bb13f4599e40ea3ad59b5575ad53133dfb0cc5d3f065346cd7920dd739fc76','de980b02d35066471cea2ce5b472e2523fd9e64cffe5ceb597bd5ab857252b2f','{"user":"owner","endpoint":"asking","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"host":false,"approve":true,"proven":false,"terminal":false}','{"task":"write asked","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","stop_on_pass":false,"background":false,"confirm":false,"material":"fda0c6dbbd27bb4682f2931877d6c3e6b408e65b07feb9b4c1e9cc29b1a2cda2","context_tokens":0}','{"agent":{"step":0,"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":false,"token_factor":0.0,"learnt_context":0,"rounds":0,"calls":0,"tokens":0,"seconds":0.00073399999999999995,"round_seconds":0.0,"false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"pushed_back":false,"hurried":false},"round":{"ran":false,"waited":false,"commanded":false}},"shell":{"count":0,"untracked":0,"call":0,"reverts":[],"output_bytes":0,"brief":false},"check":{"before":0,"latest":0,"tried_before":false,"was_failing":false,"repairs":0},"changes":[{"path":"@FOLDER@/work/asked","new_hash":"fda0c6dbbd27bb4682f2931877d6c3e6b408e65b07feb9b4c1e9cc29b1a2cda2","mode":0,"call":0,"intended":true,"by_command":false,"undone":false}],"amendments":0,"questions":1,"undone":false,"details_swept":false,"restart":false,"afresh":false}',0,0,0,0);
CREATE TABLE journal (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, time INTEGER NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL);
INSERT INTO "journal" VALUES('fk4j004k',1798890235504,'check','(exit status 1)');
INSERT INTO "journal" VALUES('fk4j004k',1798890235616,'check','passed');
INSERT INTO "journal" VALUES('fk4j004k',1798890235620,'result','job fk4j004k: done
check: `grep -q I a.txt` failed before, passes now
changed in @FOLDER@/work: a.txt +2 -2, new/deep/b.txt +1 -0
answer: Changed them.');
INSERT INTO "journal" VALUES('3rcvxwpy',1798890235768,'check','passed');
INSERT INTO "journal" VALUES('3rcvxwpy',1798890235860,'check','passed');
INSERT INTO "journal" VALUES('3rcvxwpy',1798890235860,'result','job 3rcvxwpy: done
check: `test ! -e armed || { rm -r data; echo junk > spoilt; }` passed before, passes now
changed in @FOLDER@/work: armed +1 -0
changed by the check (undo restores those named): data/gone deleted, spoilt +1 -1
answer: Armed.');
INSERT INTO "journal" VALUES('ejrwp7qa',1798890235944,'result','job ejrwp7qa: failed (backend)
changed in @FOLDER@/work: half +1 -1
cause: @MODEL@ refused the request (HTTP 400: the script ran out); check the server''s options and the slave''s settings');
CREATE TABLE log (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, text TEXT NOT NULL);
INSERT INTO "log" VALUES('fk4j004k','check: failed in 0.1s
(exit status 1)
');
INSERT INTO "log" VALUES('fk4j004k','round 1: calls, 9 tokens, 0s
');
INSERT INTO "log" VALUES('fk4j004k','  call: edit {"path":"a.txt","old":"one","new":"1"}
  result: edited a.txt at line 1
');
INSERT INTO "log" VALUES('fk4j004k','round 2: calls, 9 tokens, 0s
');
INSERT INTO "log" VALUES('fk4j004k','  call: edit {"path":"a.txt","old":"three","new":"3"}
  result: edited a.txt at line 3
');
INSERT INTO "log" VALUES('fk4j004k','round 3: calls, 9 tokens, 0s
');
INSERT INTO "log" VALUES('fk4j004k','  call: edit {"path":"a.txt","old":"1","new":"I"}
  result: edited a.txt at line 1
');
INSERT INTO "log" VALUES('fk4j004k','round 4: calls, 9 tokens, 0s
');
INSERT INTO "log" VALUES('fk4j004k','  call: write {"path":"new/deep/b.txt","content":"b\n"}
  result: created new/deep/b.txt (1 line)
');
INSERT INTO "log" VALUES('fk4j004k','round 5: text, 2 tokens, 0s
  says: Changed them.
');
INSERT INTO "log" VALUES('fk4j004k','check: passed in 0.0s
');
INSERT INTO "log" VALUES('3rcvxwpy','check: passed in 0.1s
');
INSERT INTO "log" VALUES('3rcvxwpy','round 1: calls, 8 tokens, 0s
');
INSERT INTO "log" VALUES('3rcvxwpy','  call: write {"path":"armed","content":"x\n"}
  result: created armed (1 line)
');
INSERT INTO "log" VALUES('3rcvxwpy','round 2: text, 1 token, 0s
  says: Armed.
');
INSERT INTO "log" VALUES('3rcvxwpy','check: passed in 0.0s
');
INSERT INTO "log" VALUES('ejrwp7qa','round 1: calls, 9 tokens, 0s
');
INSERT INTO "log" VALUES('ejrwp7qa','  call: edit {"path":"half","old":"old","new":"new"}
  result: edited half at line 1
');
INSERT INTO "log" VALUES('ejrwp7qa','server: @MODEL@ refused the request (HTTP 400: the script ran out); check the server''s options and the slave''s settings
');
INSERT INTO "log" VALUES('dhpg72mb','round 1: calls, 10 tokens, 0s
');
INSERT INTO "log" VALUES('dhpg72mb','  call: edit {"path":"list","old":"END","new":"one END"}
  result: edited list at line 1
');
INSERT INTO "log" VALUES('gy3djsww','question: create asked (+1 -0)?
--- /dev/null
+++ b/asked
@@ -0,0 +1,1 @@
+allowed
');
CREATE TABLE mail (id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL, sender TEXT NOT NULL, recipient TEXT NOT NULL, job TEXT, text TEXT NOT NULL, received INTEGER NOT NULL, delivered INTEGER, done INTEGER, amendment INTEGER, origin TEXT UNIQUE);
CREATE TABLE messages (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, position INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (job, position));
INSERT INTO "messages" VALUES('fk4j004k',0,'{"role":"system","content":"Do the user''s task with the tools. Act by calling a tool; do not describe what you would do, and never make up a result. Change only what the task asks for. When the task is done, or needs no tool, reply briefly and exactly as it asks.","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('fk4j004k',1,'{"role":"user","content":"number the lines\n\n`grep -q I a.txt` must pass afterwards, and is run for you. Now it fails:\n(exit status 1)","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('fk4j004k',2,'{"role":"assistant","calls":[{"id":"call_0","name":"edit","arguments":"{\"path\":\"a.txt\",\"old\":\"one\",\"new\":\"1\"}"}],"round":{"number":1,"model":"scripted","read":0,"written":9,"context":0,"seconds":0.003055}}');
INSERT INTO "messages" VALUES('fk4j004k',3,'{"role":"tool","content":"edited a.txt at line 1","calls":[],"call_id":"call_0","round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('fk4j004k',4,'{"role":"assistant","calls":[{"id":"call_0","name":"edit","arguments":"{\"path\":\"a.txt\",\"old\":\"three\",\"new\":\"3\"}"}],"round":{"number":2,"model":"scripted","read":0,"written":9,"context":0,"seconds":0.0093760000000000007}}');
INSERT INTO "messages" VALUES('fk4j004k',5,'{"role":"tool","content":"edited a.txt at line 3","calls":[],"call_id":"call_0","round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('fk4j004k',6,'{"role":"assistant","calls":[{"id":"call_0","name":"edit","arguments":"{\"path\":\"a.txt\",\"old\":\"1\",\"new\":\"I\"}"}],"round":{"number":3,"model":"scripted","read":0,"written":9,"context":0,"seconds":0.001212}}');
INSERT INTO "messages" VALUES('fk4j004k',7,'{"role":"tool","content":"edited a.txt at line 1","calls":[],"call_id":"call_0","round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('fk4j004k',8,'{"role":"assistant","calls":[{"id":"call_0","name":"write","arguments":"{\"path\":\"new/deep/b.txt\",\"content\":\"b\\n\"}"}],"round":{"number":4,"model":"scripted","read":0,"written":9,"context":0,"seconds":0.011991999999999999}}');
INSERT INTO "messages" VALUES('fk4j004k',9,'{"role":"tool","content":"created new/deep/b.txt (1 line)","calls":[],"call_id":"call_0","round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('fk4j004k',10,'{"role":"assistant","content":"Changed them.","calls":[],"round":{"number":5,"model":"scripted","read":0,"written":2,"context":0,"seconds":0.0035130000000000001}}');
INSERT INTO "messages" VALUES('3rcvxwpy',0,'{"role":"system","content":"Do the user''s task with the tools. Act by calling a tool; do not describe what you would do, and never make up a result. Change only what the task asks for. When the task is done, or needs no tool, reply briefly and exactly as it asks.","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('3rcvxwpy',1,'{"role":"user","content":"arm it","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('3rcvxwpy',2,'{"role":"assistant","calls":[{"id":"call_0","name":"write","arguments":"{\"path\":\"armed\",\"content\":\"x\\n\"}"}],"round":{"number":1,"model":"scripted","read":0,"written":8,"context":0,"seconds":0.0026080000000000001}}');
INSERT INTO "messages" VALUES('3rcvxwpy',3,'{"role":"tool","content":"created armed (1 line)","calls":[],"call_id":"call_0","round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('3rcvxwpy',4,'{"role":"assistant","content":"Armed.","calls":[],"round":{"number":2,"model":"scripted","read":0,"written":1,"context":0,"seconds":0.005058}}');
INSERT INTO "messages" VALUES('ejrwp7qa',0,'{"role":"system","content":"Do the user''s task with the tools. Act by calling a tool; do not describe what you would do, and never make up a result. Change only what the task asks for. When the task is done, or needs no tool, reply briefly and exactly as it asks.","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('ejrwp7qa',1,'{"role":"user","content":"give up halfway","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('ejrwp7qa',2,'{"role":"assistant","calls":[{"id":"call_0","name":"edit","arguments":"{\"path\":\"half\",\"old\":\"old\",\"new\":\"new\"}"}],"round":{"number":1,"model":"scripted","read":0,"written":9,"context":0,"seconds":0.00058399999999999999}}');
INSERT INTO "messages" VALUES('ejrwp7qa',3,'{"role":"tool","content":"edited half at line 1","calls":[],"call_id":"call_0","round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('dhpg72mb',0,'{"role":"system","content":"Do the user''s task with the tools. Act by calling a tool; do not describe what you would do, and never make up a result. Change only what the task asks for. When the task is done, or needs no tool, reply briefly and exactly as it asks.","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('dhpg72mb',1,'{"role":"user","content":"extend the list","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('dhpg72mb',2,'{"role":"assistant","calls":[{"id":"call_0","name":"edit","arguments":"{\"path\":\"list\",\"old\":\"END\",\"new\":\"one END\"}"}],"round":{"number":1,"model":"scripted","read":0,"written":10,"context":0,"seconds":0.0051110000000000001}}');
INSERT INTO "messages" VALUES('dhpg72mb',3,'{"role":"tool","content":"edited list at line 1","calls":[],"call_id":"call_0","round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
CREATE TABLE notices (id INTEGER PRIMARY KEY AUTOINCREMENT, job TEXT, mail INTEGER, text TEXT NOT NULL, sent_as TEXT);
CREATE TABLE profiles (url TEXT NOT NULL, model TEXT NOT NULL, used INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (url, model));
INSERT INTO "profiles" VALUES('@MODEL@','scripted',1798890236004491,'{"prompt_rate":0.0,"generation_rate":0.0,"bytes_per_token":0.0,"max_tools":0,"lapses":0,"typical_tokens":29}');
CREATE TABLE sessions (id TEXT PRIMARY KEY, user TEXT NOT NULL, client TEXT, project TEXT, role TEXT, created INTEGER NOT NULL, seen INTEGER NOT NULL, local_only INTEGER NOT NULL DEFAULT 0);
CREATE INDEX jobs_by_fingerprint ON jobs (fingerprint);
CREATE INDEX jobs_by_state ON jobs (state);
CREATE INDEX amendments_by_job ON amendments (job);
CREATE INDEX log_by_job ON log (job);
CREATE INDEX journal_by_job ON journal (job);
CREATE UNIQUE INDEX masters ON sessions (project) WHERE role = 'master';
CREATE INDEX open_mail ON mail (recipient) WHERE done IS NULL;
CREATE INDEX mail_by_job ON mail (job);
CREATE INDEX mail_by_sender ON mail (sender);
CREATE INDEX notices_by_name ON notices (sent_as);
CREATE INDEX jobs_by_user ON jobs (coalesce(json_extract(caller, '$.user'), 'owner'), state);
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 2;
