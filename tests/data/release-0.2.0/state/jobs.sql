BEGIN TRANSACTION;
CREATE TABLE amendments (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, text TEXT NOT NULL);
INSERT INTO "amendments" VALUES('bavzr5wk','be brief');
INSERT INTO "amendments" VALUES('bavzr5wk','Message from owner: Mind the line ends.');
CREATE TABLE configs (hash TEXT PRIMARY KEY, source TEXT NOT NULL);
INSERT INTO "configs" VALUES('27828de505b1f629154c0b39fa9083725ea807f3567c35452222a9eab6030e53','{"central":"{\"listen\": \"127.0.0.1:0\", \"state_dir\": \"@FOLDER@/state\", \"roots\": [\"@FOLDER@/work\"], \"backends\": {\"local\": {\"url\": \"@MODEL@\"}}, \"limits\": {\"retry_milliseconds\": 5, \"idle_exit_seconds\": 1}, \"endpoints\": {\"operator\": {\"secrets\": [\"PASSWORD\"]}}}","local":false,"withheld":["@FOLDER@/work/diary"]}');
INSERT INTO "configs" VALUES('af17fff684240095e1a0bcb2452c907ba8c8b080cbeb9f074e0bfc667d63d58c','{"listen": "127.0.0.1:0", "state_dir": "@FOLDER@/state", "roots": ["@FOLDER@/work"], "backends": {"local": {"url": "@MODEL@"}}, "limits": {"retry_milliseconds": 5, "idle_exit_seconds": 1}, "endpoints": {"operator": {"secrets": ["PASSWORD"]}}}');
CREATE TABLE handovers (project TEXT NOT NULL, user TEXT NOT NULL, sender TEXT NOT NULL, note TEXT NOT NULL, PRIMARY KEY (project, user));
CREATE TABLE jobs ( id TEXT PRIMARY KEY, created INTEGER NOT NULL, updated INTEGER NOT NULL, state TEXT NOT NULL, fingerprint TEXT NOT NULL, config TEXT NOT NULL REFERENCES configs, caller TEXT NOT NULL, terms TEXT NOT NULL, work TEXT NOT NULL, priority INTEGER NOT NULL DEFAULT 0, paused INTEGER NOT NULL DEFAULT 0, delivered INTEGER NOT NULL DEFAULT 0, inherited INTEGER NOT NULL DEFAULT 0);
INSERT INTO "jobs" VALUES('dr7vggxr',1798942237,1798942237,'done','997e6c53449043923d42ec508f378564e89ad062d869fdfe9e497631d36dc4ab','27828de505b1f629154c0b39fa9083725ea807f3567c35452222a9eab6030e53','{"user":"owner","endpoint":"default","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"host":false,"approve":false,"proven":false,"terminal":false}','{"task":"renew a.txt","slave_type":"coder","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","check":"grep -q new a.txt","stop_on_pass":false,"background":false,"confirm":false,"session":"ws-garden-9b22","context_tokens":0}','{"agent":{"step":2,"task":"renew a.txt","tools":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"offered":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":true,"seen":"{\"sights\":[{\"path\":\"@FOLDER@/work/a.txt\",\"hash\":\"389cc6b7ae5a659383eab5dfc253764eccf84732\",\"from\":0,\"to\":0,\"whole\":false,\"unread\":false}]}","token_factor":0.0,"learnt_context":0,"rounds":2,"calls":1,"tokens":11,"seconds":0.19562099999999999,"round_seconds":0.0022550000000000001,"answer":"Changed it.","false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"rounds":["04eaa012b05af6a0"],"counts":{"edit":1},"pushed_back":false,"hurried":false},"round":{"digest":"81bccaa26e6e2187dbd5ee4b718d9b596a69358f492bfee67dc296144ae51b85","disk":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","ran":true,"waited":false,"commanded":false}},"shell":{"count":0,"untracked":0,"call":0,"reverts":[],"output_bytes":0,"brief":false},"check":{"before":2,"latest":1,"tried_before":true,"was_failing":true,"disk":"651dbce30aaba23ce2cb2585f4ebe6bd9a749415110422ad956334e62c46367e","first_failure":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","repairs":0},"changes":[{"path":"@FOLDER@/work/a.txt","old_hash":"01d09d19c2139a46aebfb577780d123d7396e97201bc7ead210a2ebff8239dee","new_hash":"7aa7a5359173d05b63cfd682e3c38487f3cb4f7f1d60659fe59fab1505977d4c","mode":420,"call":0,"intended":false,"by_command":false,"undone":false}],"model":"scripted","amendments":0,"questions":0,"undone":false,"details_swept":false,"restart":false,"afresh":false}',0,0,1,0);
INSERT INTO "jobs" VALUES('w617w6ag',1798942237,1798942237,'done','','27828de505b1f629154c0b39fa9083725ea807f3567c35452222a9eab6030e53','{"user":"owner","endpoint":"default","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"host":false,"approve":false,"proven":false,"terminal":false}','{"task":"write undone.txt","slave_type":"coder","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","stop_on_pass":false,"background":false,"confirm":false,"context_tokens":0}','{"agent":{"step":2,"task":"write undone.txt","tools":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"offered":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":true,"seen":"{\"sights\":[{\"path\":\"@FOLDER@/work/undone.txt\",\"hash\":\"6fcf9dfbd479ed82697fee719b9f8c610a11ff2a\",\"from\":0,\"to\":0,\"whole\":true,\"unread\":false}]}","token_factor":0.0,"learnt_context":0,"rounds":2,"calls":1,"tokens":10,"seconds":0.029596000000000001,"round_seconds":0.002673,"answer":"Wrote it.","false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"rounds":["718fa58c747dc95e"],"counts":{"write":1},"pushed_back":false,"hurried":false},"round":{"digest":"582930aa69b9fc60d5be1d2203f8acb1cbc140dec5cc7d5767bc1a5d7e75551d","disk":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","ran":true,"waited":false,"commanded":false}},"shell":{"count":0,"untracked":0,"call":0,"reverts":[],"output_bytes":0,"brief":false},"check":{"before":0,"latest":0,"tried_before":false,"was_failing":false,"repairs":0},"changes":[{"path":"@FOLDER@/work/undone.txt","new_hash":"73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac","mode":0,"call":0,"intended":false,"by_command":false,"undone":true}],"model":"scripted","amendments":0,"questions":0,"undone":true,"details_swept":false,"restart":false,"afresh":false}',0,0,1,0);
INSERT INTO "jobs" VALUES('jgfkqqkx',1798942237,1798942237,'failed','733d9760c9220b24d673f104611d991e64b29daf542a698010ee950f4252d713','27828de505b1f629154c0b39fa9083725ea807f3567c35452222a9eab6030e53','{"user":"owner","endpoint":"default","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"host":false,"approve":false,"proven":false,"terminal":false}','{"task":"fail","slave_type":"coder","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","stop_on_pass":false,"background":false,"confirm":false,"context_tokens":0}','{"agent":{"step":0,"task":"fail","tools":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"offered":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":false,"token_factor":0.0,"learnt_context":0,"rounds":0,"calls":0,"tokens":0,"seconds":0.015395000000000001,"round_seconds":0.0,"false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"pushed_back":false,"hurried":false},"round":{"ran":false,"waited":false,"commanded":false}},"shell":{"count":0,"untracked":0,"call":0,"reverts":[],"output_bytes":0,"brief":false},"check":{"before":0,"latest":0,"tried_before":false,"was_failing":false,"repairs":0},"changes":[],"reason":"backend","detail":"@MODEL@ refused the request (HTTP 400: out of order); check the server''s options and the slave''s settings","amendments":0,"questions":0,"undone":false,"details_swept":false,"restart":false,"afresh":false}',0,0,1,0);
INSERT INTO "jobs" VALUES('qfhkxnt6',1798942237,1798942237,'cancelled','e795e081919c56471038c062d1084553671d95fee987c6856c3f063816cd710d','27828de505b1f629154c0b39fa9083725ea807f3567c35452222a9eab6030e53','{"user":"owner","endpoint":"default","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"host":false,"approve":false,"proven":false,"terminal":false}','{"task":"be cancelled","slave_type":"coder","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","stop_on_pass":false,"background":true,"confirm":false,"context_tokens":0}','{"agent":{"step":0,"task":"be cancelled","tools":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"offered":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":false,"token_factor":0.0,"learnt_context":0,"rounds":0,"calls":0,"tokens":0,"seconds":0.029732999999999999,"round_seconds":0.0,"false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"pushed_back":false,"hurried":false},"round":{"ran":false,"waited":false,"commanded":false}},"shell":{"count":0,"untracked":0,"call":0,"reverts":[],"output_bytes":0,"brief":false},"check":{"before":0,"latest":0,"tried_before":false,"was_failing":false,"repairs":0},"changes":[],"amendments":0,"questions":0,"undone":false,"details_swept":false,"restart":false,"afresh":false}',0,0,1,0);
INSERT INTO "jobs" VALUES('jddx2fm3',1798942237,1798942237,'done','cf75e97ed4ceb6acaafbbc79a430b6faef1cec9326be347fb91f34bd75a64323','af17fff684240095e1a0bcb2452c907ba8c8b080cbeb9f074e0bfc667d63d58c','{"user":"owner","endpoint":"operator","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher","operator"],"env":["PATH=/usr/bin:/bin"],"secrets":["PASSWORD"],"network":false,"host":false,"approve":false,"proven":true,"terminal":false}','{"task":"seq 5000; echo \"$PASSWORD\"","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","stop_on_pass":false,"background":false,"confirm":false,"command":"seq 5000; echo \"$PASSWORD\"","secrets":["PASSWORD"],"new_secrets":["GENERATED"],"context_tokens":0}','{"agent":{"step":0,"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":false,"token_factor":0.0,"learnt_context":0,"rounds":0,"calls":0,"tokens":0,"seconds":0.070333000000000007,"round_seconds":0.0,"answer":"1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n15\n16\n17\n18\n19\n20\n21\n22\n23\n24\n25\n26\n27\n28\n29\n30\n31\n32\n33\n34\n35\n36\n37\n38\n39\n40\n41\n42\n43\n44\n45\n46\n47\n48\n49\n50\n51\n52\n53\n54\n55\n56\n57\n58\n59\n60\n61\n62\n63\n64\n65\n66\n67\n68\n69\n70\n71\n72\n73\n74\n75\n76\n77\n78\n79\n80\n81\n82\n83\n84\n85\n86\n87\n88\n89\n90\n91\n92\n93\n94\n95\n96\n97\n98\n99\n100\n101\n102\n103\n104\n105\n106\n107\n108\n109\n110\n111\n112\n113\n114\n115\n116\n117\n118\n119\n120\n121\n122\n123\n124\n125\n126\n127\n128\n129\n130\n131\n132\n133\n134\n135\n136\n137\n138\n139\n140\n141\n142\n143\n144\n145\n146\n147\n148\n149\n150\n151\n152\n153\n154\n155\n156\n157\n158\n159\n160\n161\n162\n163\n164\n165\n166\n167\n168\n169\n170\n171\n172\n173\n174\n175\n176\n177\n178\n179\n180\n181\n182\n183\n184\n185\n186\n187\n188\n189\n190\n191\n192\n193\n194\n195\n196\n197\n198\n199\n200\n201\n202\n203\n204\n205\n206\n207\n208\n209\n210\n211\n212\n213\n214\n215\n216\n217\n218\n219\n220\n221\n222\n223\n224\n225\n226\n227\n228\n229\n230\n231\n232\n233\n234\n235\n236\n237\n238\n239\n240\n241\n242\n243\n244\n245\n246\n247\n248\n249\n250\n251\n252\n253\n254\n255\n256\n257\n258\n259\n260\n261\n262\n263\n264\n265\n266\n267\n268\n269\n270\n271\n272\n273\n274\n275\n276\n277\n278\n279\n280\n281\n282\n283\n284\n285\n286\n287\n288\n289\n290\n291\n292\n293\n294\n295\n296\n297\n298\n299\n300\n301\n302\n303\n304\n305\n306\n307\n308\n309\n310\n311\n312\n313\n314\n315\n316\n317\n318\n319\n320\n321\n322\n323\n324\n325\n326\n327\n328\n329\n330\n331\n332\n333\n334\n335\n336\n337\n338\n339\n340\n341\n342\n343\n344\n345\n346\n347\n348\n349\n350\n351\n352\n353\n354\n355\n356\n357\n358\n359\n360\n361\n362\n363\n364\n365\n366\n367\n368\n369\n370\n371\n372\n373\n374\n375\n376\n377\n378\n379\n380\n381\n382\n383\n384\n385\n386\n387\n388\n389\n390\n391\n392\n393\n394\n395\n396\n397\n398\n399\n400\n401\n402\n403\n404\n405\n406\n407\n408\n409\n410\n411\n412\n413\n414\n415\n416\n417\n418\n419\n420\n421\n422\n423\n424\n425\n426\n427\n428\n429\n430\n431\n432\n433\n434\n435\n436\n437\n438\n439\n440\n441\n442\n443\n444\n445\n446\n447\n448\n449\n450\n451\n452\n453\n454\n455\n456\n457\n458\n459\n460\n461\n462\n463\n464\n465\n466\n467\n468\n469\n470\n471\n472\n473\n474\n475\n476\n477\n478\n479\n480\n481\n482\n483\n484\n485\n486\n487\n488\n489\n490\n491\n492\n493\n494\n495\n496\n497\n498\n499\n500\n501\n502\n503\n504\n505\n506\n507\n508\n509\n510\n511\n512\n513\n514\n515\n516\n517\n518\n519\n520\n521\n522\n523\n524\n525\n526\n527\n528\n529\n530\n531\n532\n533\n534\n535\n536\n537\n538\n539\n540\n541\n542\n543\n544\n545\n546\n547\n548\n549\n550\n551\n552\n553\n554\n555\n556\n557\n558\n559\n560\n561\n562\n563\n564\n565\n566\n567\n568\n569\n[3784 lines left out]\n4354\n4355\n4356\n4357\n4358\n4359\n4360\n4361\n4362\n4363\n4364\n4365\n4366\n4367\n4368\n4369\n4370\n4371\n4372\n4373\n4374\n4375\n4376\n4377\n4378\n4379\n4380\n4381\n4382\n4383\n4384\n4385\n4386\n4387\n4388\n4389\n4390\n4391\n4392\n4393\n4394\n4395\n4396\n4397\n4398\n4399\n4400\n4401\n4402\n4403\n4404\n4405\n4406\n4407\n4408\n4409\n4410\n4411\n4412\n4413\n4414\n4415\n4416\n4417\n4418\n4419\n4420\n4421\n4422\n4423\n4424\n4425\n4426\n4427\n4428\n4429\n4430\n4431\n4432\n4433\n4434\n4435\n4436\n4437\n4438\n4439\n4440\n4441\n4442\n4443\n4444\n4445\n4446\n4447\n4448\n4449\n4450\n4451\n4452\n4453\n4454\n4455\n4456\n4457\n4458\n4459\n4460\n4461\n4462\n4463\n4464\n4465\n4466\n4467\n4468\n4469\n4470\n4471\n4472\n4473\n4474\n4475\n4476\n4477\n4478\n4479\n4480\n4481\n4482\n4483\n4484\n4485\n4486\n4487\n4488\n4489\n4490\n4491\n4492\n4493\n4494\n4495\n4496\n4497\n4498\n4499\n4500\n4501\n4502\n4503\n4504\n4505\n4506\n4507\n4508\n4509\n4510\n4511\n4512\n4513\n4514\n4515\n4516\n4517\n4518\n4519\n4520\n4521\n4522\n4523\n4524\n4525\n4526\n4527\n4528\n4529\n4530\n4531\n4532\n4533\n4534\n4535\n4536\n4537\n4538\n4539\n4540\n4541\n4542\n4543\n4544\n4545\n4546\n4547\n4548\n4549\n4550\n4551\n4552\n4553\n4554\n4555\n4556\n4557\n4558\n4559\n4560\n4561\n4562\n4563\n4564\n4565\n4566\n4567\n4568\n4569\n4570\n4571\n4572\n4573\n4574\n4575\n4576\n4577\n4578\n4579\n4580\n4581\n4582\n4583\n4584\n4585\n4586\n4587\n4588\n4589\n4590\n4591\n4592\n4593\n4594\n4595\n4596\n4597\n4598\n4599\n4600\n4601\n4602\n4603\n4604\n4605\n4606\n4607\n4608\n4609\n4610\n4611\n4612\n4613\n4614\n4615\n4616\n4617\n4618\n4619\n4620\n4621\n4622\n4623\n4624\n4625\n4626\n4627\n4628\n4629\n4630\n4631\n4632\n4633\n4634\n4635\n4636\n4637\n4638\n4639\n4640\n4641\n4642\n4643\n4644\n4645\n4646\n4647\n4648\n4649\n4650\n4651\n4652\n4653\n4654\n4655\n4656\n4657\n4658\n4659\n4660\n4661\n4662\n4663\n4664\n4665\n4666\n4667\n4668\n4669\n4670\n4671\n4672\n4673\n4674\n4675\n4676\n4677\n4678\n4679\n4680\n4681\n4682\n4683\n4684\n4685\n4686\n4687\n4688\n4689\n4690\n4691\n4692\n4693\n4694\n4695\n4696\n4697\n4698\n4699\n4700\n4701\n4702\n4703\n4704\n4705\n4706\n4707\n4708\n4709\n4710\n4711\n4712\n4713\n4714\n4715\n4716\n4717\n4718\n4719\n4720\n4721\n4722\n4723\n4724\n4725\n4726\n4727\n4728\n4729\n4730\n4731\n4732\n4733\n4734\n4735\n4736\n4737\n4738\n4739\n4740\n4741\n4742\n4743\n4744\n4745\n4746\n4747\n4748\n4749\n4750\n4751\n4752\n4753\n4754\n4755\n4756\n4757\n4758\n4759\n4760\n4761\n4762\n4763\n4764\n4765\n4766\n4767\n4768\n4769\n4770\n4771\n4772\n4773\n4774\n4775\n4776\n4777\n4778\n4779\n4780\n4781\n4782\n4783\n4784\n4785\n4786\n4787\n4788\n4789\n4790\n4791\n4792\n4793\n4794\n4795\n4796\n4797\n4798\n4799\n4800\n4801\n4802\n4803\n4804\n4805\n4806\n4807\n4808\n4809\n4810\n4811\n4812\n4813\n4814\n4815\n4816\n4817\n4818\n4819\n4820\n4821\n4822\n4823\n4824\n4825\n4826\n4827\n4828\n4829\n4830\n4831\n4832\n4833\n4834\n4835\n4836\n4837\n4838\n4839\n4840\n4841\n4842\n4843\n4844\n4845\n4846\n4847\n4848\n4849\n4850\n4851\n4852\n4853\n4854\n4855\n4856\n4857\n4858\n4859\n4860\n4861\n4862\n4863\n4864\n4865\n4866\n4867\n4868\n4869\n4870\n4871\n4872\n4873\n4874\n4875\n4876\n4877\n4878\n4879\n4880\n4881\n4882\n4883\n4884\n4885\n4886\n4887\n4888\n4889\n4890\n4891\n4892\n4893\n4894\n4895\n4896\n4897\n4898\n4899\n4900\n4901\n4902\n4903\n4904\n4905\n4906\n4907\n4908\n4909\n4910\n4911\n4912\n4913\n4914\n4915\n4916\n4917\n4918\n4919\n4920\n4921\n4922\n4923\n4924\n4925\n4926\n4927\n4928\n4929\n4930\n4931\n4932\n4933\n4934\n4935\n4936\n4937\n4938\n4939\n4940\n4941\n4942\n4943\n4944\n4945\n4946\n4947\n4948\n4949\n4950\n4951\n4952\n4953\n4954\n4955\n4956\n4957\n4958\n4959\n4960\n4961\n4962\n4963\n4964\n4965\n4966\n4967\n4968\n4969\n4970\n4971\n4972\n4973\n4974\n4975\n4976\n4977\n4978\n4979\n4980\n4981\n4982\n4983\n4984\n4985\n4986\n4987\n4988\n4989\n4990\n4991\n4992\n4993\n4994\n4995\n4996\n4997\n4998\n4999\n5000\n[masked:PASSWORD]\n","false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"pushed_back":false,"hurried":false},"round":{"ran":false,"waited":false,"commanded":false}},"shell":{"count":1,"untracked":1,"call":1,"ending":"exit 0, after 0s","notes":["secret: GENERATED was generated and stored"],"reverts":[],"output_bytes":23911,"brief":true},"check":{"before":0,"latest":0,"tried_before":false,"was_failing":false,"repairs":0},"changes":[],"amendments":0,"questions":0,"undone":false,"details_swept":false,"restart":false,"afresh":false}',0,0,0,0);
INSERT INTO "jobs" VALUES('bavzr5wk',1798942237,1798942237,'running','7121a0470a32b9bccc5a924602e4d50cc5e49279e3f55a1810f68088d103a14f','27828de505b1f629154c0b39fa9083725ea807f3567c35452222a9eab6030e53','{"user":"owner","endpoint":"default","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"host":false,"approve":false,"proven":false,"terminal":false}','{"task":"write two files","slave_type":"coder","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","stop_on_pass":false,"background":true,"confirm":false,"context_tokens":0}','{"agent":{"step":0,"task":"write two files","tools":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"offered":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":true,"seen":"{\"sights\":[{\"path\":\"@FOLDER@/work/first.txt\",\"hash\":\"e5fa44f2b31c1fb553b6021e7360d07d5d91ff5e\",\"from\":0,\"to\":0,\"whole\":true,\"unread\":false}]}","token_factor":0.0,"learnt_context":0,"rounds":1,"calls":1,"tokens":8,"seconds":0.22098000000000001,"round_seconds":0.0022950000000000002,"false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"rounds":["4158c52bb904df8f"],"counts":{"write":1},"pushed_back":false,"hurried":false},"round":{"digest":"470c6620d6f5af558cf8c8f1e9081342da690ea8e756153698a12f1a6d06b01a","disk":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","ran":true,"waited":false,"commanded":false}},"shell":{"count":0,"untracked":0,"call":0,"reverts":[],"output_bytes":0,"brief":false},"check":{"before":0,"latest":0,"tried_before":false,"was_failing":false,"repairs":0},"changes":[{"path":"@FOLDER@/work/first.txt","new_hash":"4355a46b19d348dc2f57c046f8ef63d4538ebb936000f3c9ee954a27460dd865","mode":0,"call":0,"intended":false,"by_command":false,"undone":false}],"model":"scripted","amendments":0,"questions":0,"undone":false,"details_swept":false,"restart":false,"afresh":false}',0,1,0,0);
INSERT INTO "jobs" VALUES('1jshaa9w',1798942237,1798942237,'queued','7ed6aa3f046e99aa43b87198d44e8f81c850c54c1e0280d6800a9e2548d5d9fd','27828de505b1f629154c0b39fa9083725ea807f3567c35452222a9eab6030e53','{"user":"owner","endpoint":"default","roots":["@FOLDER@/work"],"slaves":["coder","general","math","researcher"],"env":["PATH=/usr/bin:/bin"],"network":false,"host":false,"approve":false,"proven":false,"terminal":false}','{"task":"then sum up","slave_type":"coder","max_tokens":0,"timeout":0,"cwd":"@FOLDER@/work","stop_on_pass":false,"background":true,"confirm":false,"after":"bavzr5wk","context_tokens":0}','{"agent":{"step":0,"task":"then sum up","tools":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"offered":["ls","cat","grep","filesystem_info","write","edit","rechnen","statistik"],"picking":false,"must_call":false,"failed_with":0,"no_reasoning":false,"lapsed":false,"made_to_answer":false,"tried_change":false,"token_factor":0.0,"learnt_context":0,"rounds":0,"calls":0,"tokens":0,"seconds":0.0,"round_seconds":0.0,"false_claim":false,"tally":{"first_round":0,"first_second":0.0,"bad":0,"bare":0,"reasoning":0,"repeats":0,"failures":0,"overflows":0,"pushed_back":false,"hurried":false},"round":{"ran":false,"waited":false,"commanded":false}},"shell":{"count":0,"untracked":0,"call":0,"reverts":[],"output_bytes":0,"brief":false},"check":{"before":0,"latest":0,"tried_before":false,"was_failing":false,"repairs":0},"changes":[],"amendments":0,"questions":0,"undone":false,"details_swept":false,"restart":false,"afresh":false}',0,0,0,0);
CREATE TABLE journal (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, time INTEGER NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL);
INSERT INTO "journal" VALUES('dr7vggxr',1798942237103,'check','(exit status 1)');
INSERT INTO "journal" VALUES('dr7vggxr',1798942237199,'check','passed');
INSERT INTO "journal" VALUES('dr7vggxr',1798942237207,'result','job dr7vggxr: done
check: `grep -q new a.txt` failed before, passes now
changed in @FOLDER@/work: a.txt +1 -1
answer: Changed it.');
INSERT INTO "journal" VALUES('dr7vggxr',1798942237213,'commit','1234abc');
INSERT INTO "journal" VALUES('w617w6ag',1798942237260,'result','job w617w6ag: done
changed in @FOLDER@/work: undone.txt +1 -0
answer: Wrote it.');
INSERT INTO "journal" VALUES('w617w6ag',1798942237268,'undo','job w617w6ag: done
answer: Wrote it.');
INSERT INTO "journal" VALUES('jgfkqqkx',1798942237300,'result','job jgfkqqkx: failed (backend)
cause: @MODEL@ refused the request (HTTP 400: out of order); check the server''s options and the slave''s settings');
INSERT INTO "journal" VALUES('qfhkxnt6',1798942237342,'result','job qfhkxnt6: cancelled');
INSERT INTO "journal" VALUES('jddx2fm3',1798942237418,'result','job jddx2fm3: done
exit 0, after 0s
secret: GENERATED was generated and stored
answer: 1
2
3
4
5
6
7
8
9
10
11
12
13
14
15
16
17
18
19
20
21
22
23
24
25
26
27
28
29
30
31
32
33
34
35
36
37
38
39
40
41
42
43
44
45
46
47
48
49
50
51
52
53
54
55
56
57
58
59
60
61
62
63
64
65
66
67
68
69
70
71
72
73
74
75
76
77
78
79
80
81
82
83
84
85
86
87
88
89
90
91
92
93
94
95
96
97
98
99
100
101
102
… (the rest: job_result show=answer)');
INSERT INTO "journal" VALUES('bavzr5wk',1798942237464,'amendment','be brief');
CREATE TABLE log (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, text TEXT NOT NULL);
INSERT INTO "log" VALUES('dr7vggxr','check: failed in 0.1s
(exit status 1)
');
INSERT INTO "log" VALUES('dr7vggxr','round 1: calls, 9 tokens, 0s
');
INSERT INTO "log" VALUES('dr7vggxr','  call: edit {"path":"a.txt","old":"old","new":"new"}
  result: edited a.txt at line 1
');
INSERT INTO "log" VALUES('dr7vggxr','round 2: text, 2 tokens, 0s
  says: Changed it.
');
INSERT INTO "log" VALUES('dr7vggxr','check: passed in 0.1s
');
INSERT INTO "log" VALUES('w617w6ag','round 1: calls, 9 tokens, 0s
');
INSERT INTO "log" VALUES('w617w6ag','  call: write {"path":"undone.txt","content":"x\n"}
  result: created undone.txt (1 line)
');
INSERT INTO "log" VALUES('w617w6ag','round 2: text, 1 token, 0s
  says: Wrote it.
');
INSERT INTO "log" VALUES('w617w6ag','undone: 1 file
');
INSERT INTO "log" VALUES('jgfkqqkx','server: @MODEL@ refused the request (HTTP 400: out of order); check the server''s options and the slave''s settings
');
INSERT INTO "log" VALUES('bavzr5wk','round 1: calls, 8 tokens, 0s
');
INSERT INTO "log" VALUES('bavzr5wk','  call: write {"path":"first.txt","content":"1\n"}
  result: created first.txt (1 line)
');
CREATE TABLE mail (id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL, sender TEXT NOT NULL, recipient TEXT NOT NULL, job TEXT, text TEXT NOT NULL, received INTEGER NOT NULL, delivered INTEGER, done INTEGER, amendment INTEGER, origin TEXT UNIQUE);
INSERT INTO "mail" VALUES(1,'owner','ws-garden-9b22','owner','dr7vggxr','May I release?',1798942237682,NULL,NULL,NULL,NULL);
INSERT INTO "mail" VALUES(2,'owner','ws-garden-9b22','ws-garden-9b22',NULL,'A note.',1798942237689,1798942237694,1798942237694,NULL,NULL);
INSERT INTO "mail" VALUES(3,'owner','owner','ws-garden-9b22',NULL,'Use tabs.',1798942237742,NULL,NULL,NULL,NULL);
INSERT INTO "mail" VALUES(4,'owner','owner','bavzr5wk','bavzr5wk','Mind the line ends.',1798942237777,NULL,NULL,2,NULL);
CREATE TABLE messages (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, position INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (job, position));
INSERT INTO "messages" VALUES('dr7vggxr',0,'{"role":"system","content":"Do the user''s task with the tools. Act by calling a tool; do not describe what you would do, and never make up a result. Change only what the task asks for. When the task is done, or needs no tool, reply briefly and exactly as it asks.","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('dr7vggxr',1,'{"role":"user","content":"renew a.txt\n\n`grep -q new a.txt` must pass afterwards, and is run for you. Now it fails:\n(exit status 1)","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('dr7vggxr',2,'{"role":"assistant","calls":[{"id":"call_0","name":"edit","arguments":"{\"path\":\"a.txt\",\"old\":\"old\",\"new\":\"new\"}"}],"round":{"number":1,"model":"scripted","read":0,"written":9,"context":0,"seconds":0.00085099999999999998}}');
INSERT INTO "messages" VALUES('dr7vggxr',3,'{"role":"tool","content":"edited a.txt at line 1","calls":[],"call_id":"call_0","round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('dr7vggxr',4,'{"role":"assistant","content":"Changed it.","calls":[],"round":{"number":2,"model":"scripted","read":0,"written":2,"context":0,"seconds":0.0022550000000000001}}');
INSERT INTO "messages" VALUES('w617w6ag',0,'{"role":"system","content":"Do the user''s task with the tools. Act by calling a tool; do not describe what you would do, and never make up a result. Change only what the task asks for. When the task is done, or needs no tool, reply briefly and exactly as it asks.","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('w617w6ag',1,'{"role":"user","content":"write undone.txt","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('w617w6ag',2,'{"role":"assistant","calls":[{"id":"call_0","name":"write","arguments":"{\"path\":\"undone.txt\",\"content\":\"x\\n\"}"}],"round":{"number":1,"model":"scripted","read":0,"written":9,"context":0,"seconds":0.0023930000000000002}}');
INSERT INTO "messages" VALUES('w617w6ag',3,'{"role":"tool","content":"created undone.txt (1 line)","calls":[],"call_id":"call_0","round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('w617w6ag',4,'{"role":"assistant","content":"Wrote it.","calls":[],"round":{"number":2,"model":"scripted","read":0,"written":1,"context":0,"seconds":0.002673}}');
INSERT INTO "messages" VALUES('jgfkqqkx',0,'{"role":"system","content":"Do the user''s task with the tools. Act by calling a tool; do not describe what you would do, and never make up a result. Change only what the task asks for. When the task is done, or needs no tool, reply briefly and exactly as it asks.","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('jgfkqqkx',1,'{"role":"user","content":"fail","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('qfhkxnt6',0,'{"role":"system","content":"Do the user''s task with the tools. Act by calling a tool; do not describe what you would do, and never make up a result. Change only what the task asks for. When the task is done, or needs no tool, reply briefly and exactly as it asks.","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('qfhkxnt6',1,'{"role":"user","content":"be cancelled","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('bavzr5wk',0,'{"role":"system","content":"Do the user''s task with the tools. Act by calling a tool; do not describe what you would do, and never make up a result. Change only what the task asks for. When the task is done, or needs no tool, reply briefly and exactly as it asks.","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('bavzr5wk',1,'{"role":"user","content":"write two files","calls":[],"round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
INSERT INTO "messages" VALUES('bavzr5wk',2,'{"role":"assistant","calls":[{"id":"call_0","name":"write","arguments":"{\"path\":\"first.txt\",\"content\":\"1\\n\"}"}],"round":{"number":1,"model":"scripted","read":0,"written":8,"context":0,"seconds":0.0022950000000000002}}');
INSERT INTO "messages" VALUES('bavzr5wk',3,'{"role":"tool","content":"created first.txt (1 line)","calls":[],"call_id":"call_0","round":{"number":0,"read":0,"written":0,"context":0,"seconds":0.0}}');
CREATE TABLE notices (id INTEGER PRIMARY KEY AUTOINCREMENT, job TEXT, mail INTEGER, text TEXT NOT NULL, sent_as TEXT);
CREATE TABLE profiles (url TEXT NOT NULL, model TEXT NOT NULL, used INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (url, model));
INSERT INTO "profiles" VALUES('@MODEL@','scripted',1798942237448130,'{"prompt_rate":0.0,"generation_rate":0.0,"bytes_per_token":0.0,"max_tools":0,"lapses":0,"typical_tokens":10}');
CREATE TABLE sessions (id TEXT PRIMARY KEY, user TEXT NOT NULL, client TEXT, project TEXT, role TEXT, created INTEGER NOT NULL, seen INTEGER NOT NULL, local_only INTEGER NOT NULL DEFAULT 0);
INSERT INTO "sessions" VALUES('ws-garden-9b22','owner',NULL,'garden','master',1798942236958,1798942236958,0);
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
INSERT INTO "sqlite_sequence" VALUES('mail',4);
COMMIT;
PRAGMA user_version = 2;
