-- A store as format 1 wrote it, with its folder renamed to /scratch.
BEGIN TRANSACTION;
CREATE TABLE drafts (
        project TEXT PRIMARY KEY,
        fields  TEXT NOT NULL
    );
CREATE TABLE events (
        seq           INTEGER PRIMARY KEY,
        at            REAL NOT NULL,
        project       TEXT NOT NULL,
        supervisor    TEXT NOT NULL,
        executor_type TEXT NOT NULL,
        kind          TEXT NOT NULL,
        summary       TEXT NOT NULL,
        data          TEXT NOT NULL
    );
INSERT INTO "events" VALUES(1,1.79906277343551754951e+09,'/scratch/shop','s1','one_shot','dispatched','to fake: 修复购物车','{"route":"fake"}');
INSERT INTO "events" VALUES(2,1.79906277345758056638e+09,'/scratch/shop','s1','one_shot','workspace_ready','switchboard/s1 from main, port 4100','{"path":"/scratch/state/workspaces/shop/s1","port":4100}');
INSERT INTO "events" VALUES(3,1.79906277350648450847e+09,'/scratch/shop','s1','one_shot','started','fake is running','{"pid":26331}');
INSERT INTO "events" VALUES(4,1.79906277350661110881e+09,'/scratch/shop','s1','one_shot','delivered','the order: it was passed on the command line','{"evidence":"it was passed on the command line"}');
INSERT INTO "events" VALUES(5,1.79906277351055788995e+09,'/scratch/shop','s1','one_shot','turn_started','the agent is working','{}');
INSERT INTO "events" VALUES(6,1.79906277354499363903e+09,'/scratch/shop','s1','one_shot','exited','the agent exited with code 0','{"exit_code":0}');
INSERT INTO "events" VALUES(7,1.79906277354832577711e+09,'/scratch/shop','s1','one_shot','turn_completed','it said: 修好了','{"claim":"修好了"}');
INSERT INTO "events" VALUES(8,1.7990627735874330997e+09,'/scratch/shop','s1','one_shot','check','test -f fix.txt: passed','{"command":"test -f fix.txt","exit_code":0,"output":"","seconds":0.0016155900002559065}');
INSERT INTO "events" VALUES(9,1.79906277360776448246e+09,'/scratch/shop','s1','one_shot','verdict','PASS: test -f fix.txt: passed','{"verdict":"PASS","tree":"9bdeb648da5299fe0bc4610acbfe445173893722","claim":"修好了"}');
INSERT INTO "events" VALUES(10,1.79906277366393184662e+09,'/scratch/shop','s1','one_shot','closed','its verdict is PASS; 1 unmerged commit on switchboard/s1','{"archive":"/scratch/state/supervisors/s1/report.md"}');
INSERT INTO "events" VALUES(11,1.79906277367139840125e+09,'/scratch/shop','s2','one_shot','dispatched','to fake: Mend the importer','{"route":"fake"}');
INSERT INTO "events" VALUES(12,1.79906277368558239941e+09,'/scratch/shop','s2','one_shot','workspace_ready','switchboard/s2-mend-the-importer from main, port 4100','{"path":"/scratch/state/workspaces/shop/s2","port":4100}');
INSERT INTO "events" VALUES(13,1.79906277369140577319e+09,'/scratch/shop','s2','one_shot','started','fake is running','{"pid":26404}');
INSERT INTO "events" VALUES(14,1.79906277369146442406e+09,'/scratch/shop','s2','one_shot','delivered','the order: it was passed on the command line','{"evidence":"it was passed on the command line"}');
INSERT INTO "events" VALUES(15,1.79906277369161105156e+09,'/scratch/shop','s2','one_shot','turn_started','the agent is working','{}');
INSERT INTO "events" VALUES(16,1.79906277371561884887e+09,'/scratch/shop','s2','one_shot','exited','the agent exited with code 0','{"exit_code":0}');
INSERT INTO "events" VALUES(17,1.79906277371576619151e+09,'/scratch/shop','s2','one_shot','turn_completed','it said: 修好了','{"claim":"修好了"}');
INSERT INTO "events" VALUES(18,1.7990627737327318192e+09,'/scratch/shop','s2','one_shot','check','echo 1 failed; false: exit 1 (1 failed)','{"command":"echo 1 failed; false","exit_code":1,"output":"1 failed\n","seconds":0.0015895709998403618}');
INSERT INTO "events" VALUES(19,1.79906277374389314644e+09,'/scratch/shop','s2','one_shot','verdict','PARTIAL: echo 1 failed; false: exit 1 (1 failed)','{"verdict":"PARTIAL","tree":"9bdeb648da5299fe0bc4610acbfe445173893722","claim":"修好了"}');
INSERT INTO "events" VALUES(20,1.79906277378940868379e+09,'/scratch/shop','s2','one_shot','closed','closed by you; 1 unmerged commit on switchboard/s2-mend-the-importer','{"archive":"/scratch/state/supervisors/s2/report.md"}');
INSERT INTO "events" VALUES(21,1.799062773791093111e+09,'/scratch/shop','s2','one_shot','dismissed','taken off the list; its branch and archive stay','{}');
CREATE TABLE grants (
        project TEXT NOT NULL,
        command TEXT NOT NULL,
        PRIMARY KEY (project, command)
    );
CREATE TABLE supervisors (
        id        TEXT PRIMARY KEY,
        project   TEXT NOT NULL,
        dismissed INTEGER NOT NULL,
        record    TEXT NOT NULL
    );
INSERT INTO "supervisors" VALUES('s1','/scratch/shop',0,'{"id":"s1","project":"/scratch/shop","order":{"target":"修复购物车","red_lines":["protect: README.md"],"route":"fake","acceptance":["VERIFY: test -f fix.txt"],"authority":"edit","allow":[],"lift":[],"plan_first":false,"deliverables":[],"workspace":"worktree","base":"","carry":false,"mode":"implement","tier":"inherit","model":"","effort":"","mcp":"inherit","stall_timeout":300,"run_timeout":0,"route_reason":"","reference":"RFC 4180","report":"","grade":"B"},"profile":{"command":["/scratch/bin/python3","-S","-B","/scratch/fake.py","{prompt}"],"resume_command":[],"interactive":false,"title":"","adapter":"","models":{},"authority":{},"environment":{},"tested":"","verified":"","working":[],"idle":[],"waiting":[],"noise":[],"footer":[],"buttons":[],"commands_have_own_session":false,"login":[],"quota":[],"interrupt":"escape"},"workspace":{"path":"/scratch/state/workspaces/shop/s1","in_git":true,"branch":"switchboard/s1","base":"d467fd1fc9296bea36b8fbabcc117c4cff446a9a","base_name":"main","port":4100,"setup":"","copied":[],"byproducts":null,"made":true,"ready":true},"token":"ae686ab1ed47284a5bfc4d3caa3d9894","created_at":1799062773.4352355,"state":"closed","activity":"","attention":null,"attention_since":null,"turn":"none","pid":null,"exit_code":0,"conversation":{"id":"fcee51e7-82d3-45a9-97fc-c3a85dd4d5ed","transcript":null},"messages":[],"claim":"修好了","result":{"verdict":"PASS","reason":"test -f fix.txt: passed","evidence":{"tree":"9bdeb648da5299fe0bc4610acbfe445173893722","checks":[{"command":"test -f fix.txt","exit_code":0,"output":"","seconds":0.0016155900002559065}],"changed":true,"missing":[],"missing_from_branch":[],"moved_during_checks":false,"crossed":"","confirmed":false}},"notes":[],"started_at":1799062773.5065966,"turn_began_at":1799062773.5105474,"next_check_at":null,"closes_at":null,"ending":{"state":"closed","reason":"its verdict is PASS","collect":true,"keep_attention":false},"ended_at":1799062773.6638176,"saved":{"ref":"switchboard/s1","commits":1,"files":["fix.txt"],"byproducts":[],"error":""},"dismissed":false,"guarded":false,"watch":{"tree":"9bdeb648da5299fe0bc4610acbfe445173893722","counting":false,"leftovers":false},"crossing":null,"grants":[],"planning":false,"plan":"","quota":null,"corrections":0,"usage":null}');
INSERT INTO "supervisors" VALUES('s2','/scratch/shop',1,'{"id":"s2","project":"/scratch/shop","order":{"target":"Mend the importer","red_lines":[],"route":"fake","acceptance":["VERIFY: echo 1 failed; false"],"authority":"edit","allow":[],"lift":[],"plan_first":false,"deliverables":[],"workspace":"worktree","base":"","carry":false,"mode":"implement","tier":"inherit","model":"","effort":"","mcp":"inherit","stall_timeout":300,"run_timeout":0,"route_reason":"","reference":"","report":"","grade":"B"},"profile":{"command":["/scratch/bin/python3","-S","-B","/scratch/fake.py","{prompt}"],"resume_command":[],"interactive":false,"title":"","adapter":"","models":{},"authority":{},"environment":{},"tested":"","verified":"","working":[],"idle":[],"waiting":[],"noise":[],"footer":[],"buttons":[],"commands_have_own_session":false,"login":[],"quota":[],"interrupt":"escape"},"workspace":{"path":"/scratch/state/workspaces/shop/s2","in_git":true,"branch":"switchboard/s2-mend-the-importer","base":"d467fd1fc9296bea36b8fbabcc117c4cff446a9a","base_name":"main","port":4100,"setup":"","copied":[],"byproducts":null,"made":true,"ready":true},"token":"379cb3250f0a0cb32e6264a4fd32ff04","created_at":1799062773.6711926,"state":"closed","activity":"","attention":null,"attention_since":null,"turn":"none","pid":null,"exit_code":0,"conversation":{"id":"3ab55272-a91f-409d-8fc1-7b233133f864","transcript":null},"messages":[],"claim":"修好了","result":{"verdict":"PARTIAL","reason":"echo 1 failed; false: exit 1 (1 failed)","evidence":{"tree":"9bdeb648da5299fe0bc4610acbfe445173893722","checks":[{"command":"echo 1 failed; false","exit_code":1,"output":"1 failed\n","seconds":0.0015895709998403618}],"changed":true,"missing":[],"missing_from_branch":[],"moved_during_checks":false,"crossed":"","confirmed":false}},"notes":[],"started_at":1799062773.6914525,"turn_began_at":1799062773.6916032,"next_check_at":null,"closes_at":null,"ending":{"state":"closed","reason":"closed by you","collect":true,"keep_attention":false},"ended_at":1799062773.7892752,"saved":{"ref":"switchboard/s2-mend-the-importer","commits":1,"files":["fix.txt"],"byproducts":[],"error":""},"dismissed":true,"guarded":false,"watch":{"tree":null,"counting":false,"leftovers":false},"crossing":null,"grants":[],"planning":false,"plan":"","quota":null,"corrections":0,"usage":null}');
CREATE INDEX supervisors_in_view ON supervisors (dismissed) WHERE NOT dismissed;
CREATE INDEX events_by_supervisor ON events (supervisor, seq);
CREATE INDEX events_by_project ON events (project, seq);
COMMIT;
PRAGMA user_version = 1;
